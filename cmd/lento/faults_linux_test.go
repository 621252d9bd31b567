package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// untouched checks that an older output is whole, and alone in its folder.
func untouched(t *testing.T, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	tm.Must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	tm.Must(t, err)
	if string(text) != "older" || len(entries) != 1 {
		t.Errorf("the older output now has %d bytes, and its folder holds %v", len(text), entries)
	}
}

// terminal returns the two ends of a pseudo-terminal.
func terminal(t *testing.T) (screen, program *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	tm.Must(t, err)
	tm.Must(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	tm.Must(t, err)
	tm.Must(t, unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	program, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	tm.Must(t, err)
	t.Cleanup(func() { tm.Must(t, screen.Close()) })
	return screen, program
}

// The fit would take days. Its progress bar shows that it is under way.
func TestProgressBarAndSignals(t *testing.T) {
	t.Parallel()
	data := write(t, "data.csv", "a,b,c,y\n1,2,0,p\n3,1,1,p\n0,1,4,p\n2,2,1,p\n5,1,2,q\n1,7,1,q\n2,0,3,q\n4,4,0,q\n")
	for signal, status := range map[os.Signal]int{os.Interrupt: exitInterrupted, os.Kill: -1} {
		model := write(t, "model.npz", "older")
		screen, program := terminal(t)
		cmd := exec.CommandContext(t.Context(), "lento", "sqfa", "fit", data, "--labels=y", "--filters=1", "--restarts=2000000000", "-o", model)
		cmd.Stderr = program
		tm.Must(t, cmd.Start())
		tm.Must(t, program.Close())
		var shown bytes.Buffer
		for !strings.Contains(shown.String(), "climbing [") {
			if _, err := io.CopyN(&shown, screen, 1); err != nil {
				t.Fatalf("the terminal shows %q: %v", shown.String(), err)
			}
		}
		tm.Must(t, cmd.Process.Signal(signal))
		_, _ = io.Copy(io.Discard, screen) // it ends with an error when the program does
		err := cmd.Wait()
		if cmd.ProcessState.ExitCode() != status {
			t.Errorf("%v gave %v, want the status %d", signal, err, status)
		}
		untouched(t, model)
	}
}

// A limit on the size of files makes writes fail, as a full disk does.
func TestFailedWriteKeepsTheOlderFile(t *testing.T) {
	t.Parallel()
	data, model := filepath.Join(t.TempDir(), "data.npz"), filepath.Join(t.TempDir(), "model.npz")
	mustRun(t, "generate", "cosines", "--samples=2000", "-o", data)
	mustRun(t, "sfa", "fit", data, "-o", model)
	for name, args := range map[string][]string{
		"model.npz": {"sfa", "fit", data}, "data.npz": {"generate", "cosines"},
		"out.csv": {"transform", model, data}, "out.npy": {"transform", model, data},
	} {
		path := write(t, name, "older")
		cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -f 2; exec lento "$@"`, "sh", "-o", path}, args...)...)
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(string(out), name) {
			t.Errorf("%v gave %v and %q", args, err, out)
		}
		untouched(t, path)
	}
}

// A driver call fails at one point after another of each job.
func TestDeviceFaultsNeverGiveAResult(t *testing.T) {
	t.Setenv("LD_LIBRARY_PATH", emulator.Variant{Fast: true}.Dir(t))
	report := emulator.Watch(t)
	data, model := filepath.Join(t.TempDir(), "data.npz"), filepath.Join(t.TempDir(), "model.npz")
	labels := write(t, "labels.csv", strings.Repeat("a\nb\n", 30))
	mustRun(t, "generate", "cosines", "--samples=60", "--dim=3", "-o", data)
	mustRun(t, "sfa", "fit", data, "-o", model)
	for _, args := range [][]string{
		{"sfa", "fit", data, "--expansion=qexp/q2", "--pca=2", "-o"},
		{"sqfa", "fit", data, "--labels", labels, "--filters=1", "--restarts=0", "-o"},
		{"transform", model, data, "-o"},
		{"heuristics", "--samples=30", "--dim=2", "--expansion=qexp"},
	} {
		output := write(t, "out.npy", "older")
		if args[len(args)-1] == "-o" {
			args = append(args, output)
		}
		args = append(args, "--backend=gpu")
		t.Setenv("LENTO_EMULATOR_FAIL_AT", "0")
		mustRun(t, args...)
		calls := report().Calls
		tm.Must(t, os.WriteFile(output, []byte("older"), 0o600))
		for call := calls - 1; call > 0; call -= 1 + calls/25 {
			t.Setenv("LENTO_EMULATOR_FAIL_AT", strconv.Itoa(call))
			_, err := runJSON(t, args...)
			if err == nil || !strings.Contains(err.Error(), "exit status 1") || !strings.Contains(err.Error(), "CUDA error 719") {
				t.Fatalf("%s, with call %d of %d failing, gave %v", args[0], call, calls, err)
			}
			untouched(t, output)
		}
	}
}

func TestLimitOnAddressSpaceGetsTheUsualRefusal(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"heuristics", "generate cosines -o " + filepath.Join(t.TempDir(), "x.npz")} {
		// With two threads, the program starts within this limit on a machine of any size.
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -v 3000000; GOMAXPROCS=2 exec lento "+args+" --samples 2000000")
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != exitFailure || !strings.HasPrefix(string(out), "lento: out of memory") {
			t.Errorf("%s gave %v and %.300q", args, err, out)
		}
	}
}
