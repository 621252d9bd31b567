package main

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// gpr is a general register.
type gpr = *register

// newGPR emits an instruction whose last operand is a new register.
func newGPR(format string, operands ...any) gpr {
	r := &register{bank: general}
	emit(format+", %v", append(operands, r)...)
	return r
}

func slot(name string) string { return fmt.Sprintf("%s+%d(FP)", name, current.offsets[name]) }

func param(name string) gpr { return newGPR("MOVD %s", slot(name)) }

// paramBytes loads a number of things of the given size, which is a power of two, as a number of bytes.
func paramBytes(name string, size int) gpr {
	return newGPR("LSL $%d, %v", bits.TrailingZeros(uint(size)), param(name))
}

func sliceBase(name string) gpr { return newGPR("MOVD %s_base+%d(FP)", name, current.offsets[name]) }

func sliceLen(name string) gpr {
	return newGPR("MOVD %s_len+%d(FP)", name, current.offsets[name]+entry)
}

func integer(n int) gpr { return newGPR("MOVD $%d", n) }

func copied(r gpr) gpr { return newGPR("MOVD %v", r) }

// word loads the i-th integer or pointer at base.
func word(base gpr, i int) gpr { return newGPR("MOVD %d(%v)", i*entry, base) }

// address returns the address of an entry.
func address(base, index gpr) gpr { return newGPR("ADD %v<<3, %v", index, base) }

// advance adds a constant or a register to each of the registers.
func advance[T int | gpr](by T, registers ...gpr) {
	format := "ADD %v, %v"
	if _, constant := any(by).(int); constant {
		format = "ADD $%d, %v"
	}
	for _, r := range registers {
		emit(format, by, r)
	}
}

// vec is entries in NEON registers, two in each. An operation on it is one instruction for each register, so that their
// latencies overlap. An operand that is shorter than the result is repeated.
type vec []*register

func newVec(registers int) vec {
	v := make(vec, registers)
	for i := range v {
		v[i] = &register{bank: floating}
	}
	return v
}

// operation is the format of an instruction. Those with parentheses are the macros of opcodes_arm64.h.
type operation string

const (
	add         operation = "FADD(%v, %v, %v)"
	sub         operation = "FSUB(%v, %v, %v)"
	mul         operation = "FMUL(%v, %v, %v)"
	mulLane0    operation = "FMUL_LANE0(%v, %v, %v)"
	div         operation = "FDIV(%v, %v, %v)"
	larger      operation = "FMAX(%v, %v, %v)"
	greater     operation = "FCMGT(%v, %v, %v)"
	abs         operation = "FABS(%v, %v)"
	negate      operation = "FNEG(%v, %v)"
	sqrt        operation = "FSQRT(%v, %v)"
	isZero      operation = "FCMEQ_ZERO(%v, %v)"
	round       operation = "FRINTN(%v, %v)"
	toInt       operation = "FCVTNS(%v, %v)"
	toFloat     operation = "SCVTF(%v, %v)"
	addLanes    operation = "FADDP(%v, %v)"
	shiftDown52 operation = "SSHR_52(%v, %v)"
	shiftUp52   operation = "VSHL $52, V%v.D2, V%v.D2"
	addInt      operation = "VADD V%v.D2, V%v.D2, V%v.D2"
	subInt      operation = "VSUB V%v.D2, V%v.D2, V%v.D2"
	and         operation = "VAND V%v.B16, V%v.B16, V%v.B16"
	andNot      operation = "ANDNOT(%v, %v, %v)"
	or          operation = "VORR V%v.B16, V%v.B16, V%v.B16"
	xor         operation = "VEOR V%v.B16, V%v.B16, V%v.B16"
	firstLanes  operation = "VZIP1 V%v.D2, V%v.D2, V%v.D2"
	secondLanes operation = "VZIP2 V%v.D2, V%v.D2, V%v.D2"

	// These add a product to their destination, or subtract it.
	mulAdd      operation = "VFMLA V%v.D2, V%v.D2, V%v.D2"
	mulSub      operation = "VFMLS V%v.D2, V%v.D2, V%v.D2"
	mulAddLane0 operation = "FMLA_LANE0(%v, %v, %v)"
)

// into applies the operation to operands in the order of the mathematics, and returns dst.
func (op operation) into(dst vec, operands ...vec) vec {
	for i, r := range dst {
		var registers []any
		for _, v := range slices.Backward(operands) {
			registers = append(registers, v[i%len(v)])
		}
		emit(string(op), append(registers, r)...)
	}
	return dst
}

// of returns the result in new registers, as many as the first operand has.
func (op operation) of(operands ...vec) vec { return op.into(newVec(len(operands[0])), operands...) }

func zero(registers int) vec {
	v := newVec(registers)
	for _, r := range v {
		emit("VMOVI $0, V%v.B16", r)
	}
	return v
}

// paramVec returns a register with the parameter in both lanes.
func paramVec(name string) vec {
	v := newVec(1)
	emit("FMOVD %s, F%v", slot(name), v[0])
	emit("VDUP V%v.D[0], V%[1]v.D2", v[0])
	return v
}

var constants []float64

// useConstants comes before a function's first constant, and outside its loops.
func useConstants() { current.table = newGPR("MOVD $constants<>(SB)") }

// filled returns registers with c in every lane.
func filled(registers int, c float64) vec {
	i := slices.IndexFunc(constants, func(known float64) bool { return math.Float64bits(known) == math.Float64bits(c) })
	if i < 0 {
		i, constants = len(constants), append(constants, c)
	}
	v := newVec(registers)
	for _, r := range v {
		emit("FMOVQ %d(%v), F%v // %g", 2*i*entry, current.table, r, c)
	}
	return v
}

func number(c float64) vec { return filled(1, c) }

func signBit() vec { return number(math.Copysign(0, -1)) }

// memory is some neighbouring entries. Nothing outside them is read or written.
type memory struct {
	base            gpr
	offset, entries int // offset is in bytes
}

// at returns the i-th vector from base.
func at(base gpr, i int) memory { return memory{base, i * vector, lanes} }

func (m memory) registers() int { return (m.entries + 1) / 2 }

// load leaves 0 in the lane after an odd number of entries.
func (m memory) load() vec {
	v := newVec(m.registers())
	m.transfer(v, "FLDPQ %d(%v), (F%v, F%v)", "FMOVQ %d(%v), F%v", "FMOVD %d(%v), F%v")
	return v
}

func (m memory) store(v vec) {
	m.transfer(v, "FSTPQ (F%[3]v, F%v), %[1]d(%v)", "FMOVQ F%[3]v, %[1]d(%v)", "FMOVD F%[3]v, %[1]d(%v)")
}

// transfer takes the formats that move four entries, two and one.
func (m memory) transfer(v vec, four, two, one string) {
	for i := 0; i < len(v); i++ {
		switch offset, left := m.offset+2*i*entry, m.entries-2*i; {
		case left >= 4:
			emit(four, offset, m.base, v[i], v[i+1])
			i++
		case left >= 2:
			emit(two, offset, m.base, v[i])
		default:
			emit(one, offset, m.base, v[i])
		}
	}
}

// addProduct adds a b to the entries.
func (m memory) addProduct(a, b vec) { m.store(mulAdd.into(m.load(), a, b)) }

// fold combines the registers of v, whose number is a power of two, into one.
func fold(op operation, v vec) vec {
	for len(v) > 1 {
		v = op.of(v[:len(v)/2], v[len(v)/2:])
	}
	return v
}

// returnSum returns the sum of all lanes.
func returnSum(v vec) { emit("FMOVD F%v, %s", addLanes.of(fold(add, v))[0], slot("ret")) }

// returnNone returns whether no lane of the mask is set.
func returnNone(mask vec) {
	r := fold(or, mask)[0]
	emit("CMP $0, %v", newGPR("ORR %v, %v", newGPR("VMOV V%v.D[0]", r), newGPR("VMOV V%v.D[1]", r)))
	emit("MOVB %v, %s", newGPR("CSET EQ"), slot("ret"))
}
