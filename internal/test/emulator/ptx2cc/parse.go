package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// module is the PTX for one architecture.
type module struct {
	functions []function        // each comes before its callers
	shared    map[string]string // the C++ expression for the address of each array in shared memory
}

type function struct {
	name       string
	parameters []string // with the result first, if there is one
	statements []string // instructions, declarations, labels and braces

	kernel                     bool
	maxThreads, parameterBytes string // of a kernel
}

var (
	comment     = regexp.MustCompile(`//.*`)
	sharedArray = regexp.MustCompile(`(?:\.extern )?\.shared \.align \d+ \.b8 (\w+)\[(\d*)\];`)
	// A function's head ends with a brace, or with a semicolon if it is only declared.
	functionHead = regexp.MustCompile(`^(?:\.visible \.(entry)|\.func (\([^)]*\)))\s+(\w+)\s*(\([^)]*\))([^{;]*)([{;])`)
	preamble     = regexp.MustCompile(`^\.(version|target|address_size) \S+`)
	parameter    = regexp.MustCompile(`\.param (?:\.align \d+ )?\.\w+ (\w+)(?:\[(\d+)\])?`)
	threadLimit  = regexp.MustCompile(`\.maxntid (\d+), 1, 1`)
	statement    = regexp.MustCompile(`^\s*([{}]|\$\w+:|[^;]+;)`)
)

func parseModule(text string) (module, error) {
	m := module{shared: map[string]string{}}
	text = comment.ReplaceAllString(text, "")
	for i, array := range sharedArray.FindAllStringSubmatch(text, -1) {
		name, size := array[1], array[2]
		m.shared[name] = fmt.Sprintf("shared_offset(static_shared(%d, %s))", i, size)
		if size == "" {
			m.shared[name] = "shared_offset(dynamic_shared())"
		}
	}
	text = sharedArray.ReplaceAllString(text, "")

	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		if directive := preamble.FindString(text); directive != "" {
			text = text[len(directive):]
			continue
		}
		head := functionHead.FindStringSubmatch(text)
		if head == nil {
			line, _, _ := strings.Cut(text, "\n")
			return m, fmt.Errorf("unknown directive %q", line)
		}
		text = text[len(head[0]):]
		if head[6] == ";" {
			continue
		}
		f, err := parseHead(head)
		if err == nil {
			f.statements, text, err = parseBody(text)
		}
		if err != nil {
			return m, fmt.Errorf("%s: %w", f.name, err)
		}
		if f.kernel {
			m.functions = append(m.functions, f)
		} else {
			m.functions = slices.Insert(m.functions, 0, f)
		}
	}
	return m, nil
}

// parseHead takes the groups of functionHead.
func parseHead(head []string) (function, error) {
	f := function{name: head[3], kernel: head[1] != ""}
	for _, p := range parameter.FindAllStringSubmatch(head[2]+head[4], -1) {
		f.parameters, f.parameterBytes = append(f.parameters, p[1]), p[2]
	}
	if !f.kernel {
		return f, nil
	}
	limit := threadLimit.FindStringSubmatch(head[5])
	if limit == nil || len(f.parameters) != 1 || f.parameterBytes == "" {
		return f, fmt.Errorf("a kernel needs launch bounds and one parameter, a struct, but its head is %q", head[0])
	}
	f.maxThreads = limit[1]
	return f, nil
}

// parseBody returns the statements up to the brace that closes a function, and the text after that.
func parseBody(text string) (statements []string, rest string, err error) {
	for depth := 1; ; {
		match := statement.FindStringSubmatch(text)
		if match == nil {
			return nil, "", fmt.Errorf("the body does not end, after %d statements", len(statements))
		}
		text = text[len(match[0]):]
		switch match[1] {
		case "{":
			depth++
		case "}":
			depth--
		}
		if depth == 0 {
			return statements, text, nil
		}
		statements = append(statements, strings.Join(strings.Fields(strings.TrimSuffix(match[1], ";")), " "))
	}
}
