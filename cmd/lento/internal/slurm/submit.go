package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// Submission is what Submit found and did.
type Submission struct {
	// Jobs are in the queue. There are none if the output is up to date.
	Jobs []Job
	// Earlier is set if they were there already.
	Earlier bool
	// Failure says why the last attempt stopped, if this one goes on from it.
	Failure string
	// Discarded is set if the folder held the files of other options or data.
	Discarded bool
}

// Submit queues the jobs for what is missing, unless the plan's jobs are in the queue. It queues all or none.
func (p *Plan) Submit(ctx context.Context) (sub Submission, err error) {
	if err := checkClient(); err != nil {
		return sub, err
	}
	if err := os.MkdirAll(p.Folder, 0o777); err != nil {
		return sub, fmt.Errorf("cannot make the work folder: %w", err)
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return sub, err
	}
	defer unlock()
	s, err := p.readState()
	if err != nil {
		return sub, err
	}
	q, err := p.squeue(ctx) // before the files are looked at, or a job could end in between
	p.submitted.Store(&q)
	switch {
	case err != nil:
		return sub, err
	case q.isBusy() && (s.Key != p.Key || s.FinishKey != p.FinishKey):
		return sub, fmt.Errorf("jobs with other options or data are still making %s; wait for them, or cancel them with '%s'",
			p.Output, p.CancelLine())
	case q.isBusy():
		return Submission{Jobs: s.Jobs, Earlier: true}, nil
	}
	if sub.Jobs, err = p.missing(s, true); err != nil || sub.Jobs == nil {
		return sub, err
	}
	names, err := p.list()
	sub.Discarded = s.Key != p.Key && s.Jobs != nil
	if s.Key == p.Key && s.Jobs != nil && !names[stampFile] {
		sub.Failure = p.explain(sub.Jobs[0], s, q)
	}
	if err := errors.Join(err, p.clear(s, sub.Jobs)); err != nil {
		return sub, err
	}
	if err := p.writeState(nil); err != nil {
		return sub, err
	}
	if err := p.chain(ctx, sub.Jobs); err != nil {
		// By name, since an sbatch that was interrupted may have queued its job without telling.
		_, errCancel := call(context.WithoutCancel(ctx), "scancel", "--name="+p.JobName())
		if errCancel != nil && sub.Jobs[0].ID != "" {
			err = fmt.Errorf("%w; the jobs before it could not be cancelled (%w): try '%s'", err, errCancel, p.CancelLine())
		}
		return sub, err
	}
	pending := make(queue, len(sub.Jobs))
	for i, j := range sub.Jobs {
		pending[i] = entry{j.ID, "PENDING", "None"}
	}
	p.submitted.Store(&pending)
	return sub, nil
}

// chain submits jobs that each wait for the one before, and notes their numbers.
func (p *Plan) chain(ctx context.Context, jobs []Job) error {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	after := ""
	for i, j := range jobs {
		script := p.Name(j) + ".sh"
		if err := p.write(script, []byte(p.Script(j, home))); err != nil {
			return err
		}
		if after, err = p.sbatch(ctx, j, after, p.path(script)); err != nil {
			return fmt.Errorf("the job %s was refused, so none is queued: %w", p.Name(j), err)
		}
		jobs[i].ID = after
		if err := errors.Join(p.writeState(jobs[:i+1]), os.Chtimes(p.path(lockFile), time.Time{}, time.Now())); err != nil {
			return err
		}
	}
	return nil
}
