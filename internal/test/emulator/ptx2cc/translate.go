package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// translator turns one function into C++. Registers become local variables, and PTX's types keep their names: see ptx.h.
type translator struct {
	shared, callees map[string]string // as in module, and the C++ names of the functions
	parameters      map[string]bool
	registers       map[string]string // the type of each
	place           int               // counts the statements, so that the emulator can tell barriers apart
	err             error             // about an operand
}

// translate returns the parameter list and the body of f.
func translate(f function, shared, callees map[string]string) (string, error) {
	t := &translator{shared: shared, callees: callees, parameters: map[string]bool{}, registers: map[string]string{}}
	var parameters []string
	for _, name := range f.parameters {
		t.parameters[name] = true
		parameters = append(parameters, "const void *"+name)
	}
	lines := []string{"(" + strings.Join(parameters, ", ") + ") {"}
	for _, statement := range f.statements {
		t.place++
		line := t.statement(statement)
		if t.err != nil {
			return "", fmt.Errorf("%q: %w", statement, t.err)
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, "}"), "\n"), nil
}

var (
	registerDeclaration = regexp.MustCompile(`^\.reg \.(pred|b16|b32|b64|f32|f64) (%?\w+)(?:<(\d+)>)?$`)
	argumentDeclaration = regexp.MustCompile(`^\.param \.b64 (\w+)$`)
	instruction         = regexp.MustCompile(`^(?:@(!?)(%\w+) )?([a-z][\w.]*) ?(.*)$`)
	operand             = regexp.MustCompile(`\{[^}]*\}|\([^)]*\)|[^, ]+`)
	integer             = regexp.MustCompile(`^(-?\d+|0x[0-9A-Fa-f]+)U?$`)
	specialRegister     = regexp.MustCompile(`^%(tid|ntid|ctaid|nctaid)\.([xyz])$`)
)

var (
	errUnknown = errors.New("unknown instruction")

	specialRegisters = map[string]string{"tid": "thread_index", "ntid": "block_size", "ctaid": "block_index", "nctaid": "grid_size"}
)

func (t *translator) statement(s string) string {
	if s == "{" || s == "}" {
		return s
	}
	if s == `.pragma "nounroll"` {
		return ""
	}
	if label, ok := strings.CutPrefix(s, "$"); ok {
		return label + ";"
	}
	if m := registerDeclaration.FindStringSubmatch(s); m != nil {
		return t.declareRegisters(m[1], m[2], m[3])
	}
	if m := argumentDeclaration.FindStringSubmatch(s); m != nil {
		t.parameters[m[1]] = true
		return "u64 " + m[1] + "[1];"
	}
	m := instruction.FindStringSubmatch(s)
	if m == nil {
		t.err = errUnknown
		return ""
	}
	not, guard := m[1], m[2]
	code := t.instruction(m[3], operand.FindAllString(m[4], -1))
	if guard != "" {
		return fmt.Sprintf("if (%s%s) { %s }", not, t.read(guard, "pred"), code)
	}
	return code
}

// declareRegisters declares one register, or so many with numbers after the name.
func (t *translator) declareRegisters(typ, name, count string) string {
	names := []string{name}
	if n, err := strconv.Atoi(count); err == nil {
		names = make([]string, n)
		for i := range names {
			names[i] = name + strconv.Itoa(i)
		}
	}
	for _, name := range names {
		t.registers[name] = typ
	}
	return typ + " " + variable(strings.Join(names, ", ")) + ";"
}

func variable(register string) string { return strings.ReplaceAll(register, "%", "_") }

// reinterpret gives an expression another type as PTX does, keeping the bits of a float.
func reinterpret(expression, from, to string) string {
	switch {
	case from == to:
		return expression
	case (from[0] == 'f') != (to[0] == 'f'):
		return fmt.Sprintf("__builtin_bit_cast(%s, %s)", to, expression)
	}
	return fmt.Sprintf("%s(%s)", to, expression)
}

// read returns the value of an operand, as the given type.
func (t *translator) read(operand, typ string) string {
	if from, ok := t.registers[operand]; ok {
		return reinterpret(variable(operand), from, typ)
	}
	if address, ok := t.shared[operand]; ok {
		return reinterpret(address, "u32", typ)
	}
	if m := specialRegister.FindStringSubmatch(operand); m != nil {
		return reinterpret(fmt.Sprintf("%s(&Dim::%s)", specialRegisters[m[1]], m[2]), "u32", typ)
	}
	switch {
	case t.parameters[operand]:
		return "u64(" + operand + ")"
	case strings.HasPrefix(operand, "0d"):
		return reinterpret("u64(0x"+operand[2:]+")", "u64", typ)
	case strings.HasPrefix(operand, "0f"):
		return reinterpret("u32(0x"+operand[2:]+")", "u32", typ)
	case integer.MatchString(operand):
		return typ + "(" + strings.TrimSuffix(operand, "U") + "ull)"
	}
	t.err = fmt.Errorf("unknown operand %s", operand)
	return ""
}

// write stores an expression, as the given type, in a register.
func (t *translator) write(register, typ, expression string) string {
	to, ok := t.registers[register]
	if !ok {
		t.err = fmt.Errorf("unknown register %s", register)
		return ""
	}
	return variable(register) + " = " + reinterpret(typ+"("+expression+")", typ, to) + ";"
}

// address returns the host's address for an operand such as [%rd1+8].
func (t *translator) address(operand, space string) string {
	base, offset, _ := strings.Cut(strings.Trim(operand, "[]"), "+")
	if offset == "" {
		offset = "0"
	}
	if space == "shared" {
		return fmt.Sprintf("shared_address(%s + %s)", t.read(base, "u32"), offset)
	}
	return fmt.Sprintf("(%s + %s)", t.read(base, "u64"), offset)
}

// elements returns the parts of an operand such as {%r1, %r2}, or the operand itself.
func elements(operand string) []string {
	return strings.FieldsFunc(operand, func(r rune) bool { return strings.ContainsRune("{}(), ", r) })
}
