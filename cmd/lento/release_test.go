package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// The lists in testdata/release hold what released versions promise. Later versions may only add to them.
var record = flag.Bool("record", false, "at a release, rewrite the lists in testdata/release")

func releaseList(name string) string { return filepath.Join("testdata", "release", name) }

func readLines(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	tm.Must(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func writeLines(t *testing.T, path string, lines []string) {
	tm.Must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// flagLines returns a line for each command, and one for each name of each of its flags, with the flag's default.
func flagLines(path string, commands []*cli.Command) (lines []string) {
	for _, c := range commands {
		name := strings.TrimSpace(path + " " + c.Name)
		lines = append(lines, name)
		for _, f := range c.Flags {
			value := "(switch)"
			if doc := f.(cli.DocGenerationFlag); doc.TakesValue() {
				value = "= " + cmp.Or(strings.Trim(doc.GetDefaultText(), `"`), "(none)")
			}
			for _, spelling := range f.Names() {
				lines = append(lines, fmt.Sprintf("%s --%s %s", name, spelling, value))
			}
		}
		lines = append(lines, flagLines(name, c.Subcommands)...)
	}
	return lines
}

func TestReleasedFlagsAndDefaultsRemain(t *testing.T) {
	path, have := releaseList("flags.txt"), flagLines("", newApp(io.Discard, io.Discard).Commands)
	if *record {
		writeLines(t, path, have)
	}
	for _, released := range readLines(t, path) {
		if !slices.Contains(have, released) {
			t.Errorf("a release had %q, which is gone or has another default", released)
		}
	}
}

// collectKeys adds the path and the type of every value in v to keys. Options come with their values, since those of a
// model that was fitted without flags are the defaults.
func collectKeys(keys map[string]bool, path string, v any) {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			collectKeys(keys, path+"."+key, item)
		}
	case []any:
		keys[path+" list"] = true
		for _, item := range v {
			collectKeys(keys, path+"[]", item)
		}
	default:
		if strings.HasPrefix(path, ".options.") {
			keys[fmt.Sprintf("%s = %v", path, v)] = true
		} else {
			kinds := map[string]string{"<nil>": "null", "float64": "number", "bool": "boolean", "string": "text"}
			keys[path+" "+kinds[fmt.Sprintf("%T", v)]] = true
		}
	}
}

// checkReleasedKeys runs the commands of a list, in order and in one folder. A line that begins with $ is a command, and
// the lines below it are keys that it must print.
func checkReleasedKeys(t *testing.T, list string, env ...string) {
	t.Parallel()
	dir, path := t.TempDir(), releaseList(list)
	table := "time,a,b,c,y\n"
	for i := range 60 {
		table += fmt.Sprintf("%d,%d,%d,%d,%c\n", i, i*i%17, i*i*i%23, (i*7%13)*(1+i/10%2), 'p'+i/10%2)
	}
	tm.Must(t, os.WriteFile(filepath.Join(dir, "table.csv"), []byte(table), 0o600))

	var command string
	var have map[string]bool
	var recorded []string
	for _, text := range readLines(t, path) {
		if !strings.HasPrefix(text, "$ ") {
			if !*record && !have[text] {
				t.Errorf("%s printed %q in a release, and no longer does", command, text)
			}
			continue
		}
		command, have = text[2:], map[string]bool{}
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "lento", append(strings.Fields(command), "--json")...)
		cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, slices.Concat(os.Environ(), []string{"CUDA_VISIBLE_DEVICES=-1"}, env)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v: %s", command, err, &stderr)
		}
		var printed any
		tm.Must(t, json.Unmarshal(out, &printed))
		collectKeys(have, "", printed)
		recorded = append(append(recorded, text), slices.Sorted(maps.Keys(have))...)
	}
	if *record {
		writeLines(t, path, recorded)
	}
}

func TestReleasedJSONKeysRemain(t *testing.T) { checkReleasedKeys(t, "keys.txt") }

func TestReleasedJSONKeysRemainOnTheEmulator(t *testing.T) {
	checkReleasedKeys(t, "keys_gpu.txt", "LD_LIBRARY_PATH="+emulator.Dir(t))
}
