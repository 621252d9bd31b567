package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// formula gives the result of the instructions whose whole name matches a pattern. The name ends with the operands' type.
type formula struct {
	name       *regexp.Regexp
	expression string // $1 is the first input, and ${1:u32} that input as another type
	result     string // its type, unless it is that of the operands
}

const (
	ints    = `\.[su](16|32|64)`
	floats  = `\.f(32|64)`
	bits    = `\.b(16|32|64)`
	numbers = `\.[bsuf](16|32|64)`
)

func rule(name, expression, result string) formula {
	return formula{regexp.MustCompile("^(" + name + ")$"), expression, result}
}

// The functions that these expressions call are in ptx.h or the C library.
var formulas = []formula{
	rule(`mov(`+numbers+`|\.pred)|cvta\.to\.global\.u64`, "$1", ""),
	rule(`selp`+numbers, "${3:pred} ? $1 : $2", ""),

	rule(`add(`+ints+`|`+floats+`)`, "$1 + $2", ""),
	rule(`sub(`+ints+`|`+floats+`)`, "$1 - $2", ""),
	rule(`neg(`+ints+`|`+floats+`)`, "-$1", ""),
	rule(`abs(\.s(32|64)|`+floats+`)`, "std::abs($1)", ""),

	rule(`mul\.lo`+ints, "$1 * $2", ""),
	rule(`mad\.lo`+ints, "$1 * $2 + $3", ""),
	rule(`mul\.wide\.u16`, "u32($1) * $2", "u32"),
	rule(`mul\.wide\.u32`, "u64($1) * $2", "u64"),
	rule(`mul\.wide\.s32`, "s64($1) * $2", "s64"),
	rule(`mul\.hi\.u32`, "__umulhi($1, $2)", ""),
	rule(`dp4a\.u32\.u32`, "__dp4a($1, $2, $3)", ""),
	rule(`div`+ints, "$1 / divisor($2)", ""),
	rule(`rem`+ints, "$1 % divisor($2)", ""),
	rule(`min`+ints, "$1 < $2 ? $1 : $2", ""),
	rule(`max`+ints, "$1 > $2 ? $1 : $2", ""),

	rule(`mul`+floats, "$1 * $2", ""),
	rule(`add\.rn\.f64`, "unfused(unfused($1) + unfused($2))", ""),
	rule(`mul\.rn\.f64`, "unfused($1 * $2)", ""),
	rule(`fma\.rn`+floats, "std::fma($1, $2, $3)", ""),
	rule(`div\.rn\.f64`, "$1 / $2", ""),
	rule(`rcp\.rn\.f64`, "1 / $1", ""),
	rule(`rcp\.approx\.ftz\.f64`, "upper_half(1 / upper_half($1))", ""),
	rule(`sqrt\.rn\.f64`, "sqrt($1)", ""),
	rule(`rsqrt\.approx\.f64`, "rsqrt($1)", ""),
	rule(`min\.f64`, "fmin($1, $2)", ""),
	rule(`max\.f64`, "fmax($1, $2)", ""),
	rule(`copysign\.f64`, "copysign($2, $1)", ""),

	rule(`and(`+bits+`|\.pred)`, "$1 & $2", ""),
	rule(`or(`+bits+`|\.pred)`, "$1 | $2", ""),
	rule(`xor(`+bits+`|\.pred)`, "$1 ^ $2", ""),
	rule(`not`+bits, "~$1", ""),
	rule(`not\.pred`, "!$1", ""),
	rule(`shl`+bits, "shift_left($1, ${2:u32})", ""),
	rule(`shr`+ints, "shift_right($1, ${2:u32})", ""),
	rule(`clz\.b64`, "__clzll($1)", "u32"),
	rule(`bfi\.b(32|64)`, "insert_bits($1, $2, ${3:u32}, ${4:u32})", ""),

	rule(`setp\.eq`+numbers, "$1 == $2", "pred"),
	rule(`setp\.(ne(`+ints+`|`+bits+`)|neu`+floats+`)`, "$1 != $2", "pred"),
	rule(`setp\.lt`+numbers, "$1 < $2", "pred"),
	rule(`setp\.le`+numbers, "$1 <= $2", "pred"),
	rule(`setp\.gt`+numbers, "$1 > $2", "pred"),
	rule(`setp\.ge`+numbers, "$1 >= $2", "pred"),
	rule(`setp\.ltu`+floats, "!($1 >= $2)", "pred"),
	rule(`setp\.leu`+floats, "!($1 > $2)", "pred"),
	rule(`setp\.gtu`+floats, "!($1 <= $2)", "pred"),
	rule(`setp\.geu`+floats, "!($1 < $2)", "pred"),
	rule(`setp\.nan`+floats, "$1 != $1 || $2 != $2", "pred"),

	rule(`cvt\.u16`+ints, "$1", "u16"),
	rule(`cvt\.u32`+ints, "$1", "u32"),
	rule(`cvt\.[su]64`+ints, "$1", "u64"),
	rule(`cvt\.rn\.f32`+ints, "$1", "f32"),
	rule(`cvt\.rn\.f64`+ints+`|cvt\.f64\.f32`, "$1", "f64"),
	rule(`cvt\.rzi\.f64\.f64`, "trunc($1)", ""),
	rule(`cvt\.rzi\.s32\.f64`, "saturate($1)", "s32"),

	rule(`vote\.sync\.any\.pred`, "any(${2:u32}, $1, PLACE)", ""),
	rule(`shfl\.sync\.bfly\.b32`, "shuffle($4, $1, -1, within_warp($2, $3), PLACE)", ""),
	rule(`shfl\.sync\.idx\.b32`, "shuffle($4, $1, within_warp($2, $3), 0, PLACE)", ""),
}

var (
	input      = regexp.MustCompile(`\$(\d)|\$\{(\d):(\w+)\}`)
	loadStore  = regexp.MustCompile(`^(ld|st)\.(global|shared|param)(?:\.v[24])?\.([bsuf](8|16|32|64))$`)
	asyncCopy  = regexp.MustCompile(`^cp\.async\.c[ag]\.shared\.global$`)
	doubleMMA  = regexp.MustCompile(`^mma\.sync\.aligned\.m(8|16)n8k4\.row\.col\.f64\.f64\.f64\.f64$`)
	integerMMA = regexp.MustCompile(`^mma\.sync\.aligned\.m(8n8k16|16n8k32)\.row\.col\.s32\.u8\.u8\.s32$`)
)

func (t *translator) instruction(name string, operands []string) string {
	count := len(operands)
	switch {
	case name == "ret":
		return "return;"
	case name == "trap":
		return `fault(kLaunchFailed, "a trap");`
	case (name == "bra" || name == "bra.uni") && count == 1:
		return "goto " + strings.TrimPrefix(operands[0], "$") + ";"
	case name == "call.uni" && count == 3 && t.callees[operands[1]] != "":
		return fmt.Sprintf("%s(%s);", t.callees[operands[1]], strings.Join(elements(operands[0]+operands[2]), ", "))
	case name == "bar.sync" && slices.Equal(operands, []string{"0"}):
		return fmt.Sprintf("sync_block(%d);", t.place)
	case name == "bar.warp.sync" && count == 1:
		return fmt.Sprintf("sync_warp(%s, %d);", t.read(operands[0], "u32"), t.place)
	case name == "cp.async.commit_group":
		return "commit_copies();"
	case name == "cp.async.wait_group" && count == 1:
		return fmt.Sprintf("emulator::await_copies(%s);", operands[0])
	case asyncCopy.MatchString(name) && count == 4:
		return fmt.Sprintf("copy_bytes_async(%s, %s, %s, %s);",
			t.address(operands[0], "shared"), t.address(operands[1], "global"), operands[2], t.read(operands[3], "u32"))
	case loadStore.MatchString(name) && count == 2:
		return t.access(loadStore.FindStringSubmatch(name), operands)
	case doubleMMA.MatchString(name) && count == 4:
		return t.multiplyFragments("doubles", "f64", operands)
	case integerMMA.MatchString(name) && count == 4:
		return t.multiplyFragments("bytes", "u32", operands)
	case name == "mov.b64" && count == 2 && len(elements(operands[0])) == 2:
		halves, whole := elements(operands[0]), t.read(operands[1], "b64")
		return t.write(halves[0], "b32", whole) + t.write(halves[1], "b32", whole+" >> 32")
	case name == "mov.b64" && count == 2 && len(elements(operands[1])) == 2:
		halves := elements(operands[1])
		return t.write(operands[0], "b64", fmt.Sprintf("u64(%s) << 32 | %s", t.read(halves[1], "b32"), t.read(halves[0], "b32")))
	}
	for _, f := range formulas {
		if f.name.MatchString(name) && count > 1 {
			return t.apply(f, name[strings.LastIndex(name, ".")+1:], operands)
		}
	}
	t.err = errUnknown
	return ""
}

func (t *translator) apply(f formula, typ string, operands []string) string {
	last := 0
	expression := input.ReplaceAllStringFunc(f.expression, func(placeholder string) string {
		m := input.FindStringSubmatch(placeholder)
		index := int((m[1] + m[2])[0] - '0')
		last = max(last, index)
		switch {
		case index >= len(operands):
			return ""
		case m[3] != "":
			return t.read(operands[index], m[3])
		}
		return t.read(operands[index], typ)
	})
	if last != len(operands)-1 {
		t.err = errUnknown
	}
	if f.result != "" {
		typ = f.result
	}
	// A shuffle has a second result, which says that the lane that it read is in range. within_warp sees to that.
	target, inRange, _ := strings.Cut(operands[0], "|")
	code := t.write(target, typ, strings.ReplaceAll(expression, "PLACE", strconv.Itoa(t.place)))
	if inRange != "" {
		code += t.write(inRange, "pred", "true")
	}
	return code
}

// access translates a load or a store, from the groups of loadStore. A vector must be aligned to its whole size.
func (t *translator) access(name, operands []string) string {
	load, space, typ := name[1] == "ld", name[2], name[3]
	where, values := operands[0], elements(operands[1])
	if load {
		where, values = operands[1], elements(operands[0])
	}
	code := fmt.Sprintf("{ auto *cells = aligned<%s, %d>(%s);", typ, len(values), t.address(where, space))
	for i, value := range values {
		cell := fmt.Sprintf("cells[%d]", i)
		if load {
			code += t.write(value, typ, cell)
		} else {
			code += cell + " = " + t.read(value, typ) + ";"
		}
	}
	return code + " }"
}

// multiplyFragments translates mma, whose operands are d, a, b and c. See post_doubles and post_bytes in device.h.
func (t *translator) multiplyFragments(kind, typ string, operands []string) string {
	d, a, b, c := elements(operands[0]), elements(operands[1]), elements(operands[2]), elements(operands[3])
	padded := func(registers []string, size int) string {
		values := slices.Repeat([]string{"0"}, size)
		for i, register := range registers {
			values[i] = t.read(register, typ)
		}
		return strings.Join(values, ", ")
	}
	sizeB := map[string]int{"doubles": 1, "bytes": 2}[kind]
	code := fmt.Sprintf("{ post_%s(%s, %s, %d);", kind, padded(a, 2*sizeB), padded(b, sizeB), t.place)
	for i := range c {
		code += fmt.Sprintf(" const %s sum%d = add_%s(%s, %d);", typ, i, kind, t.read(c[i], typ), i)
	}
	for i := range d {
		code += t.write(d[i], typ, fmt.Sprint("sum", i))
	}
	return code + " }"
}
