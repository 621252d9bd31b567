package main

import (
	"fmt"
	"go/token"
	"go/types"
	"log"
	"slices"
	"strconv"
	"strings"
)

// bank is a kind of register.
type bank struct {
	prefix  string
	numbers []int
}

var (
	// R16 and R17 belong to the linker, R18 to macOS and Windows, and those from R27 on to Go.
	general = &bank{"R", append(upTo(16), 19, 20, 21, 22, 23, 24, 25, 26)}
	// An instruction puts F or V before the number, as it needs.
	floating = &bank{"", upTo(32)}
)

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// register is a variable, which gets its number when its function is complete.
type register struct {
	bank        *bank
	number      int
	first, last int // the lines between which it holds a value
}

func (r *register) String() string { return r.bank.prefix + strconv.Itoa(r.number) }

type line struct {
	format   string
	operands []any
}

// draft is a function that is being written.
type draft struct {
	lines     []line
	registers []*register    // in the order of their first use
	offsets   map[string]int // of the parameters, and of the result "ret"
	labels    int
	frame     int // bytes of local memory
	table     gpr // the address of the constants, if the function uses them
}

var current draft

// function writes a function and its Go declaration. Its parameters take whole words, and it has at most one result.
func function(name, parameters string, body func()) {
	current = draft{offsets: map[string]int{}}
	parsed, err := types.Eval(token.NewFileSet(), nil, token.NoPos, "func"+parameters)
	if err != nil {
		log.Fatal(err)
	}
	signature, sizes, size := parsed.Type.(*types.Signature), types.SizesFor("gc", "arm64"), 0
	for v := range signature.Params().Variables() {
		current.offsets[v.Name()] = size
		size += int(sizes.Sizeof(v.Type()))
	}
	for v := range signature.Results().Variables() {
		current.offsets["ret"] = size
		size += int(sizes.Sizeof(v.Type()))
	}
	body()
	emit("RET")
	allocate(name)

	fmt.Fprintf(&stubs, "\n//go:noescape\nfunc %s%s\n", name, parameters)
	fmt.Fprintf(&assembly, "\n// func %s%s\nTEXT ·%[1]s(SB), 0, $%[3]d-%d\n", name, parameters, current.frame, size)
	for _, l := range current.lines {
		if !strings.HasSuffix(l.format, ":") {
			assembly.WriteByte('\t')
		}
		fmt.Fprintf(&assembly, l.format+"\n", l.operands...)
	}
}

// allocate gives each register the lowest number that is free for as long as it holds a value.
func allocate(name string) {
	for i, r := range current.registers {
		free := slices.IndexFunc(r.bank.numbers, func(number int) bool {
			return !slices.ContainsFunc(current.registers[:i], func(other *register) bool {
				return other.bank == r.bank && other.number == number && other.last >= r.first
			})
		})
		if free < 0 {
			log.Fatalf("%s needs more registers than there are", name)
		}
		r.number = r.bank.numbers[free]
	}
}

func emit(format string, operands ...any) {
	here := len(current.lines)
	for _, operand := range operands {
		if r, ok := operand.(*register); ok {
			if !slices.Contains(current.registers, r) {
				r.first, current.registers = here, append(current.registers, r)
			}
			r.last = here
		}
	}
	current.lines = append(current.lines, line{format, operands})
}

func newLabel(name string) string {
	current.labels++
	return name + strconv.Itoa(current.labels)
}

func place(label string) { emit("%s:", label) }

// loop emits body, and a branch back to its start.
func loop(branch string, body func()) {
	label, top := newLabel("loop"), len(current.lines)
	place(label)
	body()
	for _, r := range current.registers {
		if r.first < top && r.last > top {
			r.last = len(current.lines) // the next pass needs it too
		}
	}
	emit("%s %s", branch, label)
}

// unless emits a branch over body.
func unless(branch string, body func()) {
	label := newLabel("skip")
	emit("%s %s", branch, label)
	body()
	place(label)
}

// repeat emits a loop that runs count times, which must be at least once, and uses count up.
func repeat(count gpr, body func()) {
	loop("BNE", func() {
		body()
		emit("SUBS $1, %v", count)
	})
}

// whileAtLeast emits a loop that runs while count is at least n, and takes n from it each time.
func whileAtLeast(count gpr, n int, body func()) {
	emit("SUBS $%d, %v", n, count)
	unless("BLT", func() {
		loop("BGE", func() {
			body()
			emit("SUBS $%d, %v", n, count)
		})
	})
	advance(n, count)
}
