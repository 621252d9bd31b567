package slurm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// firstPause is the least time between two calls of squeue, whose manual asks programs to spare the controller. It is a
// variable for the sake of tests.
var firstPause = 3 * time.Second

const (
	// The pause grows to this while the wait lasts.
	longestPause = 30 * time.Second
	// patience is how many times in a row squeue may fail, as it does while the controller restarts.
	patience = 5
)

// Progress is the state of the jobs.
type Progress struct {
	Stage string
	Done  float64 // from 0 to 1
	// Stuck is Slurm's reason if a job waits for something other than its turn, such as a limit that it exceeds.
	Stuck string
}

// Wait returns what the last job printed, once no job is left in the queue. Its error names the jobs that failed. If the
// context ends, the jobs go on.
func (p *Plan) Wait(ctx context.Context, show func(Progress)) ([]byte, error) {
	for start, failures := time.Now(), 0; ; {
		q, errQueue := p.look(ctx)
		s, err := p.readState()
		if err != nil {
			return nil, err
		}
		jobs, err := p.missing(s, false)
		switch {
		case ctx.Err() != nil || err != nil:
			return nil, cmp.Or(ctx.Err(), err)
		case errQueue != nil && jobs != nil:
			failures++
			if failures == patience {
				return nil, fmt.Errorf("the jobs may go on, but cannot be followed: %w", errQueue)
			}
		case q.isBusy():
			failures = 0
			show(p.progress(jobs, q))
		case jobs == nil:
			return os.ReadFile(p.path(resultFile))
		default:
			return nil, fmt.Errorf("%s; %s was not written, and the same command redoes what is missing",
				p.explain(jobs[0], s, q), p.Output)
		}
		if err := sleep(ctx, min(firstPause<<failures+time.Since(start)/20, longestPause)); err != nil {
			return nil, err
		}
	}
}

// look returns the queue. Right after Submit, that is as Submit left it.
func (p *Plan) look(ctx context.Context) (queue, error) {
	if q := p.submitted.Swap(nil); q != nil {
		return *q, nil
	}
	return p.squeue(ctx)
}

func (p *Plan) progress(jobs []Job, q queue) Progress {
	if jobs == nil {
		return Progress{Stage: "ending", Done: 1}
	}
	round, done, running := jobs[0].Round, p.Shares-len(jobs[0].Shares), 0
	progress := Progress{Done: (float64(round-1) + float64(done)/float64(p.Shares+1)) / float64(p.Rounds)}
	for _, e := range q {
		if e.state == "RUNNING" {
			running++
		}
		progress.Stuck = cmp.Or(e.hold(), progress.Stuck)
	}
	doing := fmt.Sprintf("%d of %d shares done, %d running", done, p.Shares, running)
	if done == p.Shares {
		doing = "solving"
		if running == 0 {
			doing = "queued to solve"
		}
	}
	progress.Stage = fmt.Sprintf("round %d of %d: %s", round, p.Rounds, doing)
	return progress
}

// explain says why the work of a job is missing, after the jobs of the state have ended.
func (p *Plan) explain(missing Job, s state, q queue) string {
	i := slices.IndexFunc(s.Jobs, func(j Job) bool { return p.Name(j) == p.Name(missing) })
	if i < 0 || s.Key != p.Key {
		return fmt.Sprintf("the files of round %d are missing, and no job was queued for them", missing.Round)
	}
	j := s.Jobs[i]
	if j.Shares == nil {
		return fmt.Sprintf("the job that solves round %d %s", j.Round, p.fate(j.ID, q, p.logFile(j, j.ID, "")))
	}
	const mostListed = 3
	var fates []string
	for _, n := range missing.Shares[:min(len(missing.Shares), mostListed)] {
		share := strconv.Itoa(n)
		fates = append(fates, fmt.Sprintf("share %d of %d in round %d %s", n, p.Shares, j.Round,
			p.fate(j.ID+"_"+share, q, p.logFile(j, j.ID, share))))
	}
	if len(missing.Shares) > mostListed {
		fates = append(fates, fmt.Sprintf("shares %s are missing too, with logs named like %s",
			Ranges(missing.Shares[mostListed:]), p.logFile(j, j.ID, "I")))
	}
	return strings.Join(fates, "; ")
}

func (p *Plan) fate(id string, q queue, log string) string {
	verb := cmp.Or(map[string]string{
		"FAILED": "failed", "CANCELLED": "was cancelled", "TIMEOUT": "ran out of time", "OUT_OF_MEMORY": "ran out of memory",
		"NODE_FAIL": "lost its node", "PREEMPTED": "was preempted", "COMPLETED": "ended, but its file is missing or damaged",
	}[q.state(id)], "did not finish")
	lines, err := lastLines(p.path(log))
	switch {
	case err != nil:
		return fmt.Sprintf("%s (job %s; it has no log, so it never began, or its node cannot reach %s)", verb, id, p.Folder)
	case lines == nil:
		return fmt.Sprintf("%s (job %s; its log %s is empty)", verb, id, p.path(log))
	}
	return fmt.Sprintf("%s (job %s; its log %s ends: %s)", verb, id, p.path(log), lines[len(lines)-1])
}

// lastLines returns the lines at the end of a log, without the blank ones.
func lastLines(path string) (lines []string, err error) {
	const most = 16 << 10
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	_, _ = file.Seek(-most, io.SeekEnd) // fails for a shorter file, which is then read whole
	text, err := io.ReadAll(io.LimitReader(file, most))
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// Logged returns the different lines with this prefix, and without it, in the logs of the first round's shares.
func (p *Plan) Logged(prefix string) (found []string) {
	entries, _ := os.ReadDir(p.Folder) // logs are a courtesy
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "round1-share") && strings.HasSuffix(name, ".log") {
			lines, _ := lastLines(p.path(name))
			for _, line := range lines {
				if text, ok := strings.CutPrefix(line, prefix); ok && !slices.Contains(found, text) {
					found = append(found, text)
				}
			}
		}
	}
	return found
}
