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
	"strconv"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// Each release has a numbered folder in testdata/release, with lists of what it promises. Later versions may only add.
var record = flag.Bool("record", false, "rewrite the lists of the latest release in testdata/release")

// releaseLists returns the paths of one list in all releases, and in the latest.
func releaseLists(t *testing.T, name string) (all []string, latest string) {
	folders, err := os.ReadDir(filepath.Join("testdata", "release"))
	tm.Must(t, err)
	for i := range folders {
		all = append(all, filepath.Join("testdata", "release", strconv.Itoa(i+1), name))
	}
	return all, all[len(all)-1]
}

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
	lists, latest := releaseLists(t, "flags.txt")
	have := flagLines("", newApp(io.Discard, io.Discard).Commands)
	if *record {
		writeLines(t, latest, have)
	}
	for _, path := range lists {
		for _, released := range readLines(t, path) {
			if !slices.Contains(have, released) {
				t.Errorf("%s has %q, which is gone or has another default", path, released)
			}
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

// checkReleasedKeys runs the commands of the latest release's list, in order and in one folder. They include those of all
// earlier ones. A line that begins with $ is a command, and the lines below it are keys that it must print.
func checkReleasedKeys(t *testing.T, list string, env ...string) {
	t.Parallel()
	dir := t.TempDir()
	lists, latest := releaseLists(t, list)
	table := "time,a,b,c,y\n"
	for i := range 60 {
		table += fmt.Sprintf("%d,%d,%d,%d,%c\n", i, i*i%17, i*i*i%23, (i*7%13)*(1+i/10%2), 'p'+i/10%2)
	}
	tm.Must(t, os.WriteFile(filepath.Join(dir, "table.csv"), []byte(table), 0o600))

	printed := map[string][]string{}
	var recorded []string
	for _, text := range readLines(t, latest) {
		if command, ok := strings.CutPrefix(text, "$ "); ok {
			printed[command] = printedKeys(t, dir, command, env)
			recorded = append(append(recorded, text), printed[command]...)
		}
	}
	if *record {
		writeLines(t, latest, recorded)
	}
	for _, path := range lists {
		var command string
		for _, text := range readLines(t, path) {
			if rest, ok := strings.CutPrefix(text, "$ "); ok {
				command = rest
			} else if !slices.Contains(printed[command], text) {
				t.Errorf("%s: %s printed %q, and no longer does", path, command, text)
			}
		}
	}
}

// printedKeys runs a command in dir, and returns the keys of its JSON.
func printedKeys(t *testing.T, dir, command string, env []string) []string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "lento", append(strings.Fields(command), "--json")...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, slices.Concat(os.Environ(), []string{"CUDA_VISIBLE_DEVICES=-1"}, env)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", command, err, &stderr)
	}
	var printed any
	tm.Must(t, json.Unmarshal(out, &printed))
	keys := map[string]bool{}
	collectKeys(keys, "", printed)
	return slices.Sorted(maps.Keys(keys))
}

func TestReleasedJSONKeysRemain(t *testing.T) { checkReleasedKeys(t, "keys.txt") }

func TestReleasedJSONKeysRemainOnTheEmulator(t *testing.T) {
	checkReleasedKeys(t, "keys_gpu.txt", "LD_LIBRARY_PATH="+emulator.Dir(t))
}
