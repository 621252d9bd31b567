package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	tm "github.com/lento/lento/internal/test/testmath"
)

// The values were computed with NumPy and SciPy.
func TestMonitorOnTennesseeEastman(t *testing.T) {
	t.Parallel()
	nearLimits := func(out object, want ...float64) {
		t.Helper()
		tm.Near(t, "limits, relative to those wanted", floats.DivTo(want, out.numbers("limits"), want), []float64{1, 1, 1, 1}, 1e-6)
	}
	out, model := fit(t, "monitor", shared(t, "tep/d00.dat"), "--transpose --columns 1-22,42-52 --delays 2")
	tm.Near(t, "slow features and rank", out.numbers("slow", "rank"), []float64{55, 99}, 0)
	nearLimits(out, 82.2921, 68.7095, 95.5803, 77.6010)
	normal := shared(t, "tep/d00_te.dat")[0]
	tm.Near(t, "false alarms", mustRun(t, "monitor", "run", model, normal).numbers("alarms"), []float64{300, 126, 137, 39}, 1)

	nearLimits(mustRun(t, "monitor", "calibrate", model, normal), 121.5834, 88.2293, 129.0322, 87.9998)
	for _, c := range []struct {
		file, culprit              string
		detected, falseAlarms, lag []float64
	}{
		{"tep/d04_te.dat", "column 51", []float64{800, 114, 13, 12}, []float64{0, 1, 0, 1}, []float64{0, 0, 0, 0}},
		{"tep/d10_te.dat", "column 18", []float64{758, 624, 337, 19}, []float64{0, 1, 0, 0}, []float64{19, 23, 0, 27}},
	} {
		out = mustRun(t, "monitor", "run", model, shared(t, c.file)[0], "--onset=161")
		floats.Scale(1.0/800, c.detected)
		tm.Near(t, "detection rates", out.numbers("detection_rate"), c.detected, 1.0/800)
		tm.Near(t, "false alarms and delays", out.numbers("false_alarms", "delay"), append(c.falseAlarms, c.lag...), 0)
		if first := out["contributions"].([]any)[0].([]any)[0].(map[string]any); first["name"] != c.culprit {
			t.Errorf("%s: T2 blames %v", c.file, first)
		}
	}
}

// Each line is sent only once the one before has been answered, and the stream never ends but by Ctrl-C.
func TestMonitorAnswersEachLineOfAnOpenPipe(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be interrupted")
	}
	t.Parallel()
	data := write(t, "normal.csv", "a,valve,b\n1,5,2\n3,5,1\n0,5,1\n2,5,2\n5,5,1\n1,5,7\n2,5,0\n4,5,4\n")
	_, model := fit(t, "monitor", []string{data}, "--slow 1 --missing -9")
	output := filepath.Join(t.TempDir(), "out.csv")
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "lento", "monitor", "run", model, "-", "-o", output)
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	tm.Must(t, err)
	pipe, err := cmd.StdoutPipe()
	tm.Must(t, err)
	tm.Must(t, cmd.Start())
	answers := bufio.NewReader(pipe)
	for _, step := range [][2]string{
		{"valve;b;a", "T2,Te2,S2,Se2,status,variables"}, {"5;2,5;2", ",,,ok,"}, {"5;-9;2", ",,,,missing,"},
		{"5;oops;2", ",,,,unreadable,"}, {"5,5;2;2", ",alarm,span: valve"},
	} {
		_, err := io.WriteString(in, step[0]+"\n")
		tm.Must(t, err)
		if answer, err := answers.ReadString('\n'); !strings.HasSuffix(answer, step[1]+"\n") {
			t.Fatalf("%s was answered by %q and %v, want %s", step[0], answer, err, step[1])
		}
	}
	tm.Must(t, cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(answers)
	tm.Must(t, cmd.Wait())
	written, err := os.ReadFile(output)
	tm.Must(t, err)
	if len(rest) > 0 || bytes.Count(written, []byte("\n")) != 5 {
		t.Errorf("standard output ends in %q, and the file holds %q", rest, written)
	}
	for _, want := range []string{"uncalibrated", `line 4, column 2 ("b"): "oops"`, "stopped after 4 rows", "missing rows  2"} {
		if !strings.Contains(stderr.String(), want) {
			t.Errorf("standard error lacks %q: %s", want, &stderr)
		}
	}
}
