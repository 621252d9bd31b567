package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// TestMain puts this program on the PATH under the name lento.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lento": main}) }

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func TestScriptsOnTheEmulator(t *testing.T) {
	runScripts(t, filepath.Join("testdata", "emulator"), "LD_LIBRARY_PATH="+emulator.Dir(t))
}

func runScripts(t *testing.T, dir string, env ...string) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, "CUDA_VISIBLE_DEVICES=-1"), env...) // a real card would change the outputs
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails, "near": near},
	})
}

// fails STATUS ARGS... runs lento, and wants that exit status, one line of error and no other output.
func fails(ts *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := ts.Exec("lento", args[1:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	if stderr := ts.ReadFile("stderr"); !strings.HasPrefix(stderr, "lento: ") || strings.Count(stderr, "\n") != 1 || ts.ReadFile("stdout") != "" {
		ts.Fatalf("the output is not one line of error")
	}
}

// near KEY TOLERANCE FILE compares the numbers under a key of the JSON on standard output with those in a file.
func near(ts *testscript.TestScript, _ bool, args []string) {
	var got, want object
	ts.Check(errors.Join(json.Unmarshal([]byte(ts.ReadFile("stdout")), &got), json.Unmarshal([]byte(ts.ReadFile(args[2])), &want)))
	tolerance, err := strconv.ParseFloat(args[1], 64)
	ts.Check(err)
	a, b := got.numbers(args[0]), want.numbers(args[0])
	if len(a) == 0 || !slices.EqualFunc(a, b, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		ts.Fatalf("%s is %v, want %v", args[0], a, b)
	}
}

// object is the JSON of a command.
type object map[string]any

// numbers returns all numbers under the keys, however deep.
func (o object) numbers(keys ...string) (all []float64) {
	var collect func(v any)
	collect = func(v any) {
		switch v := v.(type) {
		case float64:
			all = append(all, v)
		case []any:
			for _, item := range v {
				collect(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				collect(v[key])
			}
		}
	}
	for _, key := range keys {
		collect(o[key])
	}
	return all
}

// runJSON runs the program with --json, and returns its output or its error.
func runJSON(t *testing.T, args ...string) (object, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "lento", append(args, "--json", "--quiet")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, errors.Join(err, errors.New(stderr.String()))
	}
	var o object
	tm.Must(t, json.Unmarshal(out, &o))
	return o, nil
}

func mustRun(t *testing.T, args ...string) object {
	t.Helper()
	o, err := runJSON(t, args...)
	tm.Must(t, err)
	return o
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	tm.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
