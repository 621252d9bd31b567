// This program generates the AVX2 and AVX-512 loops of package simd. The portable loops there say what each one does.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes  = 4
	entry  = 8 // bytes
	vector = lanes * entry
)

type (
	ymm = reg.VecVirtual
	gpr = reg.Register
)

func main() {
	ConstraintExpr("!purego")
	multiply()
	packRows()
	packProducts("packProductsAVX2", vector)
	multiplyWide("multiply4AVX512", 4)
	multiplyWide("multiply8AVX512", 8)
	packRowsWide()
	packProducts("packProductsAVX512", wideVector)
	vectorLoops()
	runs()
	gather()
	power()
	logarithm()
	sweep()
	outer()
	rankOne()
	spread()
	softmaxLoops()
	eliminate()
	symmetric()
	reflectRows()
	shiftedQR()
	turn()
	Generate()
}

func function(name, signature string) {
	TEXT(name, 0, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func param(name string) gpr { return Load(Param(name), GP64()) }

// paramBytes loads a distance in entries as one in bytes.
func paramBytes(name string) gpr {
	r := param(name)
	SHLQ(U8(3), r)
	return r
}

// paramSlot returns the place of a parameter on the stack.
func paramSlot(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func paramVector(name string) ymm {
	v := YMM()
	VBROADCASTSD(paramSlot(name), v)
	return v
}

func sliceBase(name string) gpr { return Load(Param(name).Base(), GP64()) }

func copied(src Op) gpr {
	r := GP64()
	MOVQ(src, r)
	return r
}

func at(base gpr, disp int) Mem { return Mem{Base: base, Disp: disp} }

func indexed(base, index gpr, scale uint8) Mem { return Mem{Base: base, Index: index, Scale: scale} }

func load(src Op) ymm {
	v := YMM()
	VMOVUPD(src, v)
	return v
}

func zero() ymm {
	v := YMM()
	VXORPD(v, v, v)
	return v
}

// apply returns the new vector a op b, in the order of the mathematics.
func apply(op func(...Op), a ymm, b Op) ymm {
	v := YMM()
	op(b, a, v)
	return v
}

var labels int

func newLabel(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprintf("%s%d", name, labels))
}

func place(label LabelRef) { Label(string(label)) }

// repeat emits a loop that runs count times, which must be at least once, and uses count up.
func repeat(count gpr, body func()) {
	top := newLabel("repeat")
	place(top)
	body()
	DECQ(count)
	JNZ(top)
}

// whileAtLeast emits a loop that runs while count is at least n, and takes n from it each time.
func whileAtLeast(count Op, n int, body func()) {
	top, end := newLabel("while"), newLabel("end")
	CMPQ(count, U8(n))
	JL(end)
	place(top)
	body()
	SUBQ(U8(n), count)
	CMPQ(count, U8(n))
	JGE(top)
	place(end)
}

var constants = map[[2]uint64]Mem{}

// table returns read-only memory with one vector of first and one of second.
func table(first, second uint64) Mem {
	key := [2]uint64{first, second}
	if _, ok := constants[key]; !ok {
		constants[key] = GLOBL(fmt.Sprintf("constant%d", len(constants)), RODATA|NOPTR)
		for i := range 2 * lanes {
			if i < lanes || second != first {
				DATA(i*entry, U64(key[i/lanes]))
			}
		}
	}
	return constants[key]
}

func bits(u uint64) Mem { return table(u, u) }

func number(f float64) Mem { return bits(math.Float64bits(f)) }

func signBit() Mem { return bits(1 << 63) }

func magnitudeBits() Mem { return bits(1<<63 - 1) }

// tailMask returns a mask of the first count lanes.
func tailMask(count Op) ymm {
	base, back := GP64(), copied(count)
	LEAQ(table(math.MaxUint64, 0).Offset(vector), base)
	NEGQ(back)
	return load(indexed(base, back, entry))
}

// access reads and writes whole vectors, or with a mask only their first lanes.
type access struct {
	mask ymm
}

func (a access) read(src Mem) ymm {
	if a.mask == nil {
		return load(src)
	}
	v := YMM()
	VMASKMOVPD(src, a.mask, v)
	return v
}

// write stores a tail in pieces of two lanes and one, since masked stores are slow on AMD processors.
func (a access) write(v ymm, dst Mem) {
	if a.mask == nil {
		VMOVUPD(v, dst)
		return
	}
	set, end := GP32(), newLabel("stored")
	VMOVMSKPD(a.mask, set)
	VMOVSD(v.AsX(), dst)
	TESTL(U32(2), set)
	JZ(end)
	VMOVHPD(v.AsX(), dst.Offset(entry))
	TESTL(U32(4), set)
	JZ(end)
	high := XMM()
	VEXTRACTF128(U8(1), v, high)
	VMOVSD(high, dst.Offset(2*entry))
	place(end)
}
