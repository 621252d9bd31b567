package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/lento/lento/internal/files/safefile"
)

// state is what the folder's files were made for, and by which jobs.
type state struct {
	Key       string `json:"key"`
	FinishKey string `json:"finish_key"`
	Jobs      []Job  `json:"jobs"`
}

// readState returns the zero state if there is none, or a damaged one: nothing in the folder is then trusted.
func (p *Plan) readState() (s state, err error) {
	text, err := os.ReadFile(p.path(stateFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(text, &s) != nil {
		return state{}, nil
	}
	return s, err
}

func (p *Plan) writeState(jobs []Job) error {
	text, err := json.Marshal(state{p.Key, p.FinishKey, jobs})
	if err != nil {
		return err
	}
	return p.write(stateFile, text)
}

func (p *Plan) write(name string, content []byte) error {
	return safefile.WriteFile(p.path(name), content)
}

// list returns the names in the folder. On NFS a listing is fresh, while a file once looked for in vain may stay unseen.
func (p *Plan) list() (map[string]bool, error) {
	entries, err := os.ReadDir(p.Folder)
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

// hasOutput reports whether the output is the one that the last job wrote.
func (p *Plan) hasOutput() bool {
	modified := func(path string) time.Time {
		file, err := os.Open(path) // which, unlike a plain Stat, has NFS ask the server
		if err != nil {
			return time.Time{}
		}
		defer func() { _ = file.Close() }() // it was only opened
		info, err := file.Stat()
		if err != nil {
			return time.Time{}
		}
		return info.ModTime()
	}
	stamp := modified(p.path(stampFile))
	return !stamp.IsZero() && stamp.Equal(modified(p.Output))
}

// missing returns the jobs that remain, given the state of the folder. A thorough search also opens its files.
func (p *Plan) missing(s state, thorough bool) (jobs []Job, err error) {
	names, err := p.list()
	has := func(name string) bool {
		return s.Key == p.Key && names[name] && (!thorough || p.Check(p.path(name)) == nil)
	}
	if err != nil || s.Key == p.Key && s.FinishKey == p.FinishKey && names[stampFile] && names[resultFile] && p.hasOutput() {
		return nil, err
	}
	first := p.Rounds
	for first > 1 && !has(mergedFile(first-1)) {
		first--
	}
	for round := first; round <= p.Rounds; round++ {
		array := Job{Round: round}
		for share := 1; share <= p.Shares; share++ {
			if round > first || !has(shareFile(round, strconv.Itoa(share))) {
				array.Shares = append(array.Shares, share)
			}
		}
		if array.Shares != nil {
			jobs = append(jobs, array)
		}
		jobs = append(jobs, Job{Round: round})
	}
	return jobs, nil
}

// Remaining returns the jobs that Submit would submit if none were running. It changes nothing, and needs no Slurm.
func (p *Plan) Remaining() ([]Job, error) {
	s, err := p.readState()
	if err != nil {
		return nil, err
	}
	return p.missing(s, true)
}

var ownFile = regexp.MustCompile(`^(round\d+-(share\d+|shares|map|merge)|fit)(-job\d+)?\.(npz|log|sh|json|done)$`)

// clear removes what the jobs are about to make, and all that earlier jobs made for another key. Other files stay.
func (p *Plan) clear(s state, jobs []Job) error {
	stale := []string{stampFile, resultFile}
	for _, j := range jobs {
		for _, share := range j.Shares {
			stale = append(stale, shareFile(j.Round, strconv.Itoa(share)))
		}
		stale = append(stale, mergedFile(j.Round))
	}
	names, err := p.list()
	for name := range names {
		if s.Key != p.Key && ownFile.MatchString(name) {
			stale = append(stale, name)
		}
	}
	for _, name := range stale {
		if names[name] && err == nil {
			err, names[name] = os.Remove(p.path(name)), false
		}
	}
	return err
}

// lockAge is how long a lock may go untouched before its owner counts as dead.
const lockAge = 2 * time.Minute

// lock keeps two commands from submitting at once. It is a file, since not every shared file system has locks.
func (p *Plan) lock(ctx context.Context) (unlock func(), err error) {
	path := p.path(lockFile)
	for {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		if err == nil {
			return func() { _, _ = file.Close(), os.Remove(path) }, nil // one that stays grows old
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot write to the work folder: %w", err)
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > lockAge {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		} else if err := sleep(ctx, firstPause); err != nil {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
