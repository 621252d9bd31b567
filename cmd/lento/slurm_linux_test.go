package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lento/lento/cmd/lento/internal/slurm/slurmtest"
	tm "github.com/lento/lento/internal/test/testmath"
)

// stallVariable names a task of a job array that hangs in place of its work, so that a test can kill it.
const stallVariable = "LENTO_TEST_STALL"

func init() {
	if task := os.Getenv(stallVariable); task != "" && task == os.Getenv("SLURM_ARRAY_TASK_ID") {
		fmt.Println("stalled")
		time.Sleep(5 * time.Minute)
	}
}

// login is a user's shell in a folder of its own.
type login struct {
	*testing.T
	dir string
	env []string
}

func (l login) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.Context(), program, args...)
	cmd.Dir, cmd.Env = l.dir, append(append(os.Environ(), "CUDA_VISIBLE_DEVICES=-1", "PWD="+l.dir), l.env...)
	return cmd
}

// try runs lento, and returns its JSON, its messages and its exit status.
func (l login) try(args ...string) (o object, messages string, status int) {
	l.Helper()
	var stderr bytes.Buffer
	cmd := l.command("lento", append([]string{"--json"}, args...)...)
	cmd.Stderr = &stderr
	if out, err := cmd.Output(); err == nil {
		tm.Must(l.T, json.Unmarshal(out, &o))
	}
	return o, stderr.String(), cmd.ProcessState.ExitCode()
}

func (l login) run(args ...string) object {
	l.Helper()
	o, messages, status := l.try(args...)
	if status != 0 {
		l.Fatalf("lento %q: %s", args, messages)
	}
	return o
}

func (l login) wantEqual(got, want object, tolerance float64, keys ...string) {
	l.Helper()
	a, b := got.numbers(keys...), want.numbers(keys...)
	isNear := func(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }
	if len(a) < len(keys) || !slices.EqualFunc(a, b, isNear) {
		l.Errorf("%v are %v on the cluster, and %v here", keys, a, b)
	}
}

func (l login) wantText(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("%q is not in: %s", part, text)
		}
	}
}

func (l login) files(folder, ending string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(l.dir, folder))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ending) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (l login) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(l.dir, name))
	return string(text)
}

func TestOnARealSlurm(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t)
	// The fits mostly wait, so they all run at once, however few processors there are.
	done := make(chan bool)
	tests := map[string]func(login){
		"sfa": slurmSFA, "sqfa": slurmSQFA, "network": slurmNetwork, "killed": slurmKilled, "refused": slurmRefused,
	}
	for name, test := range tests {
		go func() { done <- t.Run(name, func(t *testing.T) { test(login{t, t.TempDir(), []string{cluster}}) }) }()
	}
	for range tests {
		<-done
	}
}

func slurmSFA(l login) {
	const data, model = "-a 'b' $(touch x)\r\n#PBS -q none\n#SBATCH -p none.npz", `100%a "%j" $HOME.npz`
	l.run("generate", "cosines", "--samples", "600", "--dim", "6", "-o", data)
	fit := []string{"sfa", "fit", "--expansion", "qexp", "--pca", "5", "--delays", "1", "--lag", "2", "--features", "3"}
	want := l.run(append(fit, "-o", "local.npz", "--", data)...)
	fit = append(fit, "--slurm", "3", "--wait", "--sbatch", "-p main --time=5 --comment='a b'", "-o", model, "--", data)
	got := l.run(fit...)
	l.wantEqual(got, want, 1e-7, "samples", "pairs", "rank", "delta")
	l.wantEqual(l.run("evaluate", "--", model, data), want, 1e-7, "delta")
	if logs := l.files(model+".slurm", ".log"); len(logs) != 8 || len(l.files(".", "")) != 4 {
		l.Errorf("the logs are %q, beside %q", logs, l.files(".", ""))
	}
	again, messages, _ := l.try(fit...)
	l.wantEqual(again, got, 0, "delta")
	l.wantText(messages, "up to date")
}

func slurmSQFA(l login) {
	const model = `back\slash%a.npz`
	l.run("generate", "speed", "--per-class", "12", "-o", "speed.npz")
	fit := []string{"sqfa", "fit", "speed.npz", "--columns", "1-12", "--filters", "2", "--noise", "0.01", "--restarts", "0"}
	want := l.run(append(fit, "-o", "local.npz")...)
	got := l.run(append(fit, "--slurm", "2", "--wait", "--sbatch=--array=%1", "--sbatch-merge=--time=2", "-o", model)...)
	l.wantEqual(got, want, 1e-6, "samples", "classes", "objective")
	if logs := l.files(model+".slurm", ".log"); len(logs) != 3 {
		l.Errorf("the logs are %q", logs)
	}
}

func slurmNetwork(l login) {
	l.run("generate", "position", "--images", "300", "--test-images", "20", "-o", "faces.npz")
	network := write(l.T, "two.txt", "field=8 outputs=3\nfield=all pca=6 expansion=qexp outputs=3\n")
	fit := []string{"hsfa", "fit", "faces.npz", "--network", network, "--labels", "y", "--groups", "5"}
	want := l.run(append(fit, "-o", "local.npz")...)
	got := l.run(append(fit, "--slurm", "2", "--wait", "-o", "m.npz")...)
	l.wantEqual(got, want, 1e-7, "samples", "pairs", "groups", "layers", "delta")
	l.wantEqual(l.run("evaluate", "m.npz", "faces.npz"), l.run("evaluate", "local.npz", "faces.npz"), 1e-6, "rmse")
}

func slurmKilled(l login) {
	l.run("generate", "cosines", "--samples", "600", "--dim", "6", "-o", "x.npz")
	want, older := l.run("sfa", "fit", "x.npz", "-o", "m.npz"), l.read("m.npz")
	fit, stalling := []string{"sfa", "fit", "x.npz", "--slurm", "3", "-o", "m.npz"}, l
	stalling.env = append(slices.Clone(l.env), stallVariable+"=2")
	first := stalling.run(fit...)
	array := first["jobs"].([]any)[0].(map[string]any)["id"].(string)
	log := "m.npz.slurm/round1-share2-job" + array + ".log"
	for start := time.Now(); l.read(log) == "" && time.Since(start) < time.Minute; {
		time.Sleep(100 * time.Millisecond)
	}

	if again := l.run(fit...); again["submitted"] != false || fmt.Sprint(again["jobs"]) != fmt.Sprint(first["jobs"]) {
		l.Errorf("after %v came %v", first, again)
	}
	_, messages, _ := l.try(append(fit, "--lag", "2")...)
	l.wantText(messages, "other options or data", "scancel --name="+first["job_name"].(string))

	wait := func(meanwhile func(*exec.Cmd)) (string, int) {
		cmd := l.command("lento", append(fit, "--wait")...)
		pipe, err := cmd.StderrPipe()
		tm.Must(l.T, err)
		tm.Must(l.T, cmd.Start())
		stderr := bufio.NewReader(pipe)
		begun, _ := stderr.ReadString('\n')
		l.wantText(begun, "submitted nothing", "waiting")
		meanwhile(cmd)
		rest, _ := io.ReadAll(stderr)
		_ = cmd.Wait() // its status is the result
		return string(rest), cmd.ProcessState.ExitCode()
	}
	messages, status := wait(func(cmd *exec.Cmd) { tm.Must(l.T, cmd.Process.Signal(os.Interrupt)) })
	l.wantText(fmt.Sprint(messages, "status ", status), "the jobs go on", "scancel --name=", "status 130")
	messages, status = wait(func(*exec.Cmd) { tm.Must(l.T, l.command("scancel", array+"_2").Run()) })
	l.wantText(fmt.Sprint(messages, "status ", status), "share 2 of 3 in round 1 was cancelled", log, "CANCELLED", "status 1")
	left, err := l.command("squeue", "--noheader", "--name", first["job_name"].(string)).Output()
	if err != nil || len(left) > 0 || l.read("m.npz") != older {
		l.Errorf("the older model has changed, or jobs are left: %s, %v", left, err)
	}

	got := l.run(append(fit, "--wait")...)
	l.wantEqual(got, want, 1e-7, "samples", "pairs", "delta")
	l.wantText(fmt.Sprint(got["warnings"]), "share 2 of 3")
	logs := strings.Join(l.files("m.npz.slurm", ".log"), " ")
	if strings.Count(logs, "share1") != 1 || strings.Count(logs, "share2") != 2 || strings.Count(logs, "share3") != 1 {
		l.Errorf("more was redone than share 2: %s", logs)
	}

	// A lost model needs only the last job, but other options or data leave nothing to reuse.
	remaining := func(args ...string) string { return fmt.Sprint(l.run(append(args, "--dry-run")...).numbers("jobs")) }
	l.wantText(remaining(fit...), "[]")
	l.wantText(remaining(append(fit, "--lag", "2")...), "[1 1 2 3 1]")
	tm.Must(l.T, os.Remove(filepath.Join(l.dir, "m.npz")))
	l.wantText(remaining(fit...), "[1]")
	l.run("generate", "cosines", "--samples", "600", "--dim", "6", "--seed", "1", "-o", "x.npz")
	l.wantText(remaining(fit...), "[1 1 2 3 1]")
}

func slurmRefused(l login) {
	data := write(l.T, "x.csv", "1,5\n4,2\n2,7\n8,3\n5,oops\n")
	fit := []string{"sfa", "fit", data, "-o", "m.npz", "--quiet"}
	_, messages, _ := l.try(append(fit, "--slurm", "101")...)
	l.wantText(messages, "Invalid job array specification", "MaxArraySize")
	_, messages, _ = l.try(append(fit, "--slurm", "2", "--sbatch=--hold", "--sbatch-merge=--partition=none")...)
	l.wantText(messages, "the job fit was refused", "invalid partition")
	_, messages, _ = l.try(append(fit, "--slurm", "2", "--wait")...) // held jobs would keep this waiting
	l.wantText(messages, "share 2 of 2 in round 1 failed", `line 5, column 2: "oops" is not a number`, "m.npz was not written")
}
