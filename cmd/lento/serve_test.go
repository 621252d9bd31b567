package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lento/lento/internal/files/npy"
	tm "github.com/lento/lento/internal/test/testmath"
)

// runServed plays the parent of one command, with one file named <X>. It returns the last event and the standard output.
func runServed(t *testing.T, file []byte, args ...string) (last event, output []byte) {
	t.Helper()
	var stdout bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "lento", "serve")
	cmd.Stdout = &stdout
	answers, err := cmd.StdinPipe()
	tm.Must(t, err)
	stderr, err := cmd.StderrPipe()
	tm.Must(t, err)
	tm.Must(t, cmd.Start())
	tm.Must(t, json.NewEncoder(answers).Encode(request{args, map[string]int64{"<X>": int64(len(file))}}))
	for events := json.NewDecoder(stderr); last.Result == nil && last.Error == ""; {
		last = event{}
		tm.Must(t, events.Decode(&last))
		if read := last.Read; read != nil {
			_, err := answers.Write(file[read.Offset:][:read.Size])
			tm.Must(t, err)
		}
	}
	tm.Must(t, cmd.Wait())
	return last, stdout.Bytes()
}

func TestServeGivesWhatTheCommandLineGives(t *testing.T) {
	table := "a,b,kind\n1,0.1,wide\n-2,0.2,wide\n3,-0.1,wide\n0.1,2,tall\n0.2,-1,tall\n-0.1,-3,tall\n"
	model := filepath.Join(t.TempDir(), "model.npz")
	mustRun(t, "sqfa", "fit", write(t, "table.csv", table), "--labels=kind", "-o", model)
	want, err := os.ReadFile(model)
	tm.Must(t, err)
	last, got := runServed(t, []byte(table), "sqfa", "fit", "<X>", "--labels=kind", "-o", "/dev/stdout")
	if !bytes.Equal(got, want) || !bytes.Contains(last.Result, []byte(`"classes":2`)) {
		t.Errorf("the model differs from the command line's, with the result %s", last.Result)
	}

	_, got = runServed(t, []byte(table), "predict", model, "<X>", "--indices", "-o", "/dev/stdout.npy")
	rows, indices := bytes.NewReader(got), make([]float64, 6)
	header, _, err := npy.ReadHeader(rows)
	tm.Must(t, err)
	tm.Must(t, header.Type.Read(indices, rows))
	tm.Near(t, "indices", indices, []float64{1, 1, 1, 0, 0, 0}, 0)

	if last, _ = runServed(t, nil, "info", "absent.csv"); !last.NotFound || !strings.Contains(last.Error, "absent.csv") {
		t.Errorf("got %+v", last)
	}
}
