package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	tm "github.com/lento/lento/internal/test/testmath"
)

// A named pipe that nobody reads yet stands for a slow disk.
func TestInterruptedMonitorWaitsForItsOutput(t *testing.T) {
	t.Parallel()
	_, model := fit(t, "monitor", []string{write(t, "normal.csv", "1,2\n3,1\n0,1\n2,2\n5,1\n1,7\n2,0\n")}, "--slow 1")
	output := filepath.Join(t.TempDir(), "out.csv")
	tm.Must(t, unix.Mkfifo(output, 0o600))
	cmd := exec.CommandContext(t.Context(), "lento", "monitor", "run", model, "-", "-o", output)
	in, err := cmd.StdinPipe()
	tm.Must(t, err)
	pipe, err := cmd.StdoutPipe()
	tm.Must(t, err)
	cmd.Stderr = cmd.Stdout
	tm.Must(t, cmd.Start())
	lines := bufio.NewScanner(pipe)
	await := func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("the run ended before it said %q", text)
	}
	_, err = io.WriteString(in, "2,2\n")
	tm.Must(t, err)
	await(",ok,")
	tm.Must(t, cmd.Process.Signal(os.Interrupt))
	await("interrupt again")
	written, err := os.ReadFile(output)
	tm.Must(t, err)
	tm.Must(t, cmd.Wait())
	if bytes.Count(written, []byte("\n")) != 2 {
		t.Errorf("the output holds %q", written)
	}
}

func TestLiveMonitorKeepsItsFilesWhenItsReaderGoes(t *testing.T) {
	t.Parallel()
	if signal.Ignored(unix.SIGHUP) { // under nohup, children would ignore it too, unless this process handles it
		signal.Notify(make(chan os.Signal, 1), unix.SIGHUP)
	}
	_, model := fit(t, "monitor", []string{write(t, "normal.csv", "1,2\n3,1\n0,1\n2,2\n5,1\n1,7\n2,0\n")}, "--slow 1")
	for _, c := range []struct {
		name, prefix      string
		hangsUp, isClosed bool
		rows              int
	}{
		{name: "a hang-up", hangsUp: true, rows: 1},
		{name: "a closed pipe", isClosed: true, rows: 2},
		{name: "a hang-up under nohup", prefix: "trap '' HUP;", hangsUp: true, isClosed: true, rows: 2},
	} {
		output, alarms := filepath.Join(t.TempDir(), "out.csv"), filepath.Join(t.TempDir(), "alarms.csv")
		cmd := exec.CommandContext(t.Context(), "sh", "-c", c.prefix+`exec lento "$@" 2>&1`, "sh",
			"monitor", "run", model, "-", "-o", output, "--alarms", alarms)
		in, err := cmd.StdinPipe()
		tm.Must(t, err)
		out, err := cmd.StdoutPipe()
		tm.Must(t, err)
		tm.Must(t, cmd.Start())
		_, err = io.WriteString(in, "900,2\n")
		tm.Must(t, err)
		for lines := bufio.NewScanner(out); !strings.Contains(lines.Text(), ",alarm,"); {
			if !lines.Scan() {
				t.Fatalf("%s: the run ended without an answer", c.name)
			}
		}
		if c.hangsUp {
			tm.Must(t, cmd.Process.Signal(unix.SIGHUP))
		}
		if c.isClosed {
			tm.Must(t, out.Close())
			_, err = io.WriteString(in, "2,2\n")
			tm.Must(t, err)
		}
		err = cmd.Wait() // standard input stays open, so only the signal or the pipe can end the run
		rows, _ := os.ReadFile(output)
		named, _ := os.ReadFile(alarms)
		if err != nil || bytes.Count(rows, []byte("\n")) != 1+c.rows || !bytes.Contains(named, []byte("\n1,T")) {
			t.Errorf("%s gave %v, the rows %q and the alarms %q", c.name, err, rows, named)
		}
	}
}
