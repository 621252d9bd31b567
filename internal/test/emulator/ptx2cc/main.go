// Command ptx2cc translates the PTX in a fatbin to C++, instruction by instruction, for the emulator to run.
//
// Usage:
//
//	ptx2cc FATBIN > kernels.cc
//
// It knows the instructions that lento's kernels compile to, and any other is an error. Add a new one to instructions.go.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/lento/lento/internal/test/fatbin"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("ptx2cc: ")
	if len(os.Args) != 2 {
		log.Fatal("usage: ptx2cc FATBIN")
	}
	content, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	p := newProgram()
	for _, image := range fatbin.Images(string(content)) {
		if !image.PTX {
			continue
		}
		text, err := image.Text()
		if err != nil {
			log.Fatal(err)
		}
		if err := p.addModule(text, image.Architecture); err != nil {
			log.Fatalf("compute_%d: %v", image.Architecture, err)
		}
	}
	if _, err := fmt.Print(p.source.String()); err != nil {
		log.Fatal(err)
	}
}

// program is the C++ for the modules of several architectures.
type program struct {
	source strings.Builder
	// names has the C++ name of each function's code. Most are the same for all architectures, and are compiled once.
	names map[string]string
}

func newProgram() *program {
	p := &program{names: map[string]string{}}
	p.source.WriteString("#include \"ptx.h\"\n\nusing namespace emulator;\n\n")
	return p
}

func (p *program) addModule(text string, architecture int) error {
	m, err := parseModule(text)
	if err != nil {
		return err
	}
	callees := map[string]string{}
	for _, f := range m.functions {
		code, err := translate(f, m.shared, callees)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		name, known := p.names[code]
		if !known {
			name = fmt.Sprintf("sm_%d_%s", architecture, f.name)
			p.names[code] = name
			fmt.Fprintf(&p.source, "static void %s%s\n", name, code)
		}
		callees[f.name] = name
		if f.kernel {
			fmt.Fprintf(&p.source, "static const bool enrolled_%d_%s = enrol({%q, %s, %s, %s, %d});\n",
				architecture, f.name, f.name, f.maxThreads, f.parameterBytes, name, architecture)
		}
	}
	return nil
}
