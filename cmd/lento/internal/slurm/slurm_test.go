//go:build unix

package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	tm "github.com/lento/lento/internal/test/testmath"
)

func TestTextStaysText(t *testing.T) {
	pieces := []string{
		"a", " ", "'", `"`, "$(echo x)", "`echo y`", "$HOME", "\n", "\r", "\t", `\`, "#SBATCH", "*", "~", ";", "-", "é", "\xff",
	}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(s []string) string { return strings.Join(s, "") })
	var texts []string
	for seed := range 500 {
		texts = append(texts, text.Example(seed))
	}
	script := `printf '%s\0' ` + Line(texts)
	out, err := exec.Command("sh", "-c", script).Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got, append(texts, "")) {
		t.Errorf("the shell made %q of %q: %v", got, texts, err)
	}
	if strings.Contains(script, "\n#") || strings.Contains(script, "\r\n") {
		t.Error("sbatch would take part of a name for a directive or a DOS line end")
	}
}

func TestParseOptions(t *testing.T) {
	o, err := ParseOptions(`-p gpu --comment="it's $x"  --array=%4`, "--gres gpu:1 -c8 --exclusive")
	if got := fmt.Sprintf("%q %s %v", o.words, o.throttle, err); got !=
		`["-p" "gpu" "--comment=it's $x" "--gres" "gpu:1" "-c8" "--exclusive"] %4 <nil>` {
		t.Error(got)
	}
	if _, err := ParseOptions("--wait-all-nodes=1 --cluster-constraint=a -H -Amine"); err != nil {
		t.Error(err)
	}
	for _, text := range []string{
		"gpu", "-p a b", "--time=1 x", "--", "--array=1-3", "-olog", "-J x", "--wait", "--comment='a",
		"--clusters=a", "--cluster=a", "--cluster a", "-Ma", "--dep=afterok:1", "-HW",
	} {
		if _, err := ParseOptions(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

// mock returns a plan of two rounds and five shares, on a Slurm whose commands are these scripts. Its sbatch runs nothing.
func mock(t *testing.T, squeue string) *Plan {
	dir := t.TempDir()
	t.Chdir(dir)
	usual := firstPause
	firstPause = 20 * time.Millisecond
	t.Cleanup(func() { firstPause = usual })
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for name, script := range map[string]string{
		"sbatch": `echo "$*" >>calls; echo welcome; echo "$(wc -l <calls);cluster"`, "squeue": squeue, "scancel": "",
	} {
		tm.Must(t, os.WriteFile(name, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	return &Plan{
		Folder: filepath.Join(dir, "work"), Output: filepath.Join(dir, "out"), Rounds: 2, Shares: 5, Key: "a",
		Gather: func(int) []Word { return nil },
		Check: func(path string) error {
			if text, _ := os.ReadFile(path); string(text) != "whole" {
				return errors.New("damaged")
			}
			return nil
		},
	}
}

func submit(t *testing.T, p *Plan, want string) Submission {
	t.Helper()
	sub, err := p.Submit(t.Context())
	var got []string
	for _, j := range sub.Jobs {
		got = append(got, strings.TrimSpace(p.Name(j)+" "+Ranges(j.Shares)))
	}
	if err != nil || strings.Join(got, ", ") != want {
		t.Fatalf("got %q, %v; want %s", got, err, want)
	}
	return sub
}

func put(t *testing.T, p *Plan, content string, names ...string) {
	for _, name := range names {
		tm.Must(t, os.WriteFile(p.path(name), []byte(content), 0o600))
	}
}

const everything = "round1-shares 1-5, round1-merge, round2-shares 1-5, fit"

func TestOnlyWhatIsMissingIsRedone(t *testing.T) {
	p := mock(t, `echo "1_2|TIMEOUT|TimeLimit"`)
	submit(t, p, everything)
	put(t, p, "whole", "round1-share1.npz", "round1-share3.npz", "notes.txt")
	put(t, p, "cut", "round1-share4.npz", "round1-share2-job1.log")
	sub := submit(t, p, "round1-shares 2,4-5, round1-merge, round2-shares 1-5, fit")
	for _, want := range []string{"share 2 of 5 in round 1 ran out of time (job 1_2; its log", "ends: cut", "share 5", "no log"} {
		if !strings.Contains(sub.Failure, want) {
			t.Errorf("%q is not in %q", want, sub.Failure)
		}
	}
	put(t, p, "whole", "round1-map.npz", "round2-share5.npz")
	submit(t, p, "round2-shares 1-4, fit")
	if calls, _ := os.ReadFile("calls"); !strings.Contains(string(calls), "--dependency=afterok:9 --kill-on-invalid-dep=yes") {
		t.Errorf("the last job does not wait for the one before:\n%s", calls)
	}
	p.Key = "b"
	sub = submit(t, p, everything)
	if names, _ := p.list(); !sub.Discarded || names["round1-map.npz"] || names["round2-share5.npz"] || !names["notes.txt"] {
		t.Errorf("for another key the folder holds %v", names)
	}
}

func TestTwoCommandsSubmitOnce(t *testing.T) {
	p := mock(t, `[ ! -e calls ] || echo "1_1|PENDING|PartitionTimeLimit"`)
	tm.Must(t, os.Mkdir(p.Folder, 0o700))
	put(t, p, "", lockFile)
	tm.Must(t, os.Chtimes(p.path(lockFile), time.Time{}, time.Now().Add(-2*lockAge)))
	submit(t, p, everything) // despite the lock of a command that was killed
	tm.Must(t, os.Remove("calls"))

	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			if _, err := p.Submit(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	if calls, _ := os.ReadFile("calls"); strings.Count(string(calls), "\n") != 4 {
		t.Errorf("sbatch was called with:\n%s", calls)
	}
}

func TestWaitOutlastsASilentController(t *testing.T) {
	p := mock(t, `[ -e calls ] || exit 0; echo >>looks; case $(wc -l <looks) in
		1) echo "timed out" >&2; exit 1;;
		2) echo "1_2|RUNNING|None"; echo "2|PENDING|PartitionTimeLimit";;
	esac`)
	submit(t, p, everything)
	put(t, p, "whole", "round1-share1.npz")
	var shown []Progress
	_, err := p.Wait(t.Context(), func(p Progress) { shown = append(shown, p) })
	want := Progress{"round 1 of 2: 1 of 5 shares done, 1 running", 1.0 / 12, "PartitionTimeLimit"}
	if len(shown) != 2 || shown[1] != want {
		t.Errorf("got %v, want %v", shown, want)
	}
	if text := fmt.Sprint(err); !strings.Contains(text, "share 2 of 5 in round 1 did not") || !strings.Contains(text, "shares 5") {
		t.Errorf("got %v", err)
	}
}

func TestWaitSparesTheController(t *testing.T) {
	usual := firstPause
	p := mock(t, `echo "$*" >>looks`)
	firstPause = usual
	submit(t, p, everything)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := p.Wait(ctx, func(Progress) {})
	looks, _ := os.ReadFile("looks")
	if !errors.Is(err, context.DeadlineExceeded) || strings.Count(string(looks), "\n") != 1 ||
		!strings.Contains(string(looks), fmt.Sprintf("--user=%d ", os.Getuid())) {
		t.Errorf("got %v, and squeue was called with:\n%s", err, looks)
	}
}

func TestHeldJobsAreNamed(t *testing.T) {
	for _, state := range []string{"SPECIAL_EXIT", "REQUEUE_HOLD", "RESV_DEL_HOLD"} {
		p := mock(t, `[ ! -e calls ] || [ -e seen ] || { touch seen; echo "1_2|`+state+`|None"; echo "2|PENDING|Dependency"; }`)
		submit(t, p, everything)
		var last Progress
		if _, err := p.Wait(t.Context(), func(p Progress) { last = p }); err == nil || last.Stuck != state {
			t.Errorf("%s: got %+v, %v", state, last, err)
		}
	}
}

func TestOneClusterOnly(t *testing.T) {
	p := mock(t, "")
	for _, clusters := range []string{"a,b", "all"} {
		t.Setenv("SLURM_CLUSTERS", clusters)
		if _, err := p.Submit(t.Context()); err == nil || !strings.Contains(err.Error(), "name one cluster") {
			t.Errorf("%s: got %v", clusters, err)
		}
	}
	t.Setenv("SLURM_CLUSTERS", "a")
	submit(t, p, everything)
}

func TestWithoutSlurm(t *testing.T) {
	p := mock(t, "")
	t.Setenv("PATH", t.TempDir())
	if _, err := p.Submit(t.Context()); err == nil || !strings.Contains(err.Error(), "sbatch is not on the PATH") {
		t.Errorf("got %v", err)
	}
}
