package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lento/lento/internal/test/testenv"
	tm "github.com/lento/lento/internal/test/testmath"
)

// The commands of a page's example run from the repository's root, and print the indented lines that follow them.
func TestWorkedExamples(t *testing.T) {
	testenv.Shared(t, ".")
	root := filepath.Join("..", "..")
	for _, page := range []string{"decoders.md", "monitoring.md", "reports.md", "trajectories.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join(root, "docs", "reference", page))
			tm.Must(t, err)
			_, example, _ := strings.Cut(string(text), "\n## Example\n")
			example, _, _ = strings.Cut(example, "\n## ")
			_, example, _ = strings.Cut(example, "```sh\n")
			commands, after, found := strings.Cut(example, "```\n")
			if !found {
				t.Fatal("there is no example")
			}
			var stderr bytes.Buffer
			cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", commands)
			cmd.Dir, cmd.Env, cmd.Stderr = root, append(os.Environ(), "TMPDIR="+t.TempDir(), "CUDA_VISIBLE_DEVICES=-1"), &stderr
			out, err := cmd.Output()
			if err != nil {
				t.Fatalf("%v: %s", err, &stderr)
			}
			for line := range strings.Lines(after) {
				if want, shown := strings.CutPrefix(line, "    "); shown && !bytes.Contains(out, []byte(want)) {
					t.Errorf("the page shows %q, which is not in:\n%s", want, out)
				}
			}
		})
	}
}
