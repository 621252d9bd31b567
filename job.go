package lento

import (
	"cmp"
	"context"
	"errors"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/device"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/files/envelope"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
)

// Settings holds what every job takes. The zero value chooses the backend by the size of the job, and writes no file.
type Settings struct {
	// Output is the file that the job writes. Without it, a model or rows stay in the job's result.
	Output string
	// Backend is device.Auto by default.
	Backend device.Choice
	// Devices names the GPUs to use. A job that cannot spread over several takes the first.
	Devices device.List
	// Progress, if set, is told the stage of the job and the share of that stage that is done, from any goroutine.
	Progress func(stage string, done float64)
}

// Validate returns an error if the settings are wrong for any job and any machine.
func (s Settings) Validate() error {
	switch err := s.Backend.Validate(); {
	case err != nil:
		return option.Invalid(err)
	case s.Devices == "":
		return nil
	case s.Backend == device.CPU:
		return option.Invalidf("{devices} names GPUs, so it cannot go with {backend} cpu")
	}
	return option.Invalid(s.Devices.Validate())
}

// Outcome is the part that the results of all jobs share.
type Outcome struct {
	Hardware
	// Warnings says what may make the result wrong or misleading.
	Warnings []string `json:"warnings"`
	// Notes says how the data was read, and what the job chose.
	Notes []string `json:"-"`
}

func (o *Outcome) outcome() *Outcome { return o }

func (o *Outcome) warn(warnings ...string) { o.Warnings = append(o.Warnings, warnings...) }

func (o *Outcome) note(note string) { o.Notes = append(o.Notes, note) }

// job is the state of one call of an exported function.
type job struct {
	Settings
	Outcome
	ctx      context.Context
	closers  []func() error // of the data that is open
	firstSet *dataset.Set   // the files that were opened first, which are read ahead while a GPU starts
}

// runJob runs the body of a job, closes what it opened, and completes its result with the outcome.
func runJob[R interface{ outcome() *Outcome }](ctx context.Context, s Settings, body func(*job) (R, error)) (R, error) {
	var none R
	if err := s.Validate(); err != nil {
		return none, err
	}
	j := &job{Settings: s, ctx: ctx, Outcome: Outcome{Hardware: Hardware{Backend: backend.CPU}, Warnings: []string{}}}
	result, err := body(j)
	if err := cmp.Or(err, j.closeData()); err != nil {
		return none, err
	}
	*result.outcome() = j.Outcome
	return result, nil
}

func (j *job) closeData() (err error) {
	for _, closer := range j.closers {
		err = cmp.Or(err, closer())
	}
	j.closers, j.firstSet = nil, nil
	return err
}

func (j *job) progress(stage string, done float64) {
	if j.Progress != nil {
		j.Progress(stage, done)
	}
}

// stage returns the progress callback for one stage of the job.
func (j *job) stage(name string) func(done float64) {
	return func(done float64) { j.progress(name, done) }
}

// needOutput is for the jobs whose only product is a file.
func (j *job) needOutput() error {
	if j.Output == "" {
		return option.Invalidf("{output} is missing: name the file to write")
	}
	return nil
}

// checkOutput finds out, before any long work, whether the output can be written and is none of the inputs.
func (j *job) checkOutput(inputs ...string) error {
	if j.Output == "" {
		return nil
	}
	if err := safefile.Distinct(j.Output, inputs); err != nil {
		return option.Invalid(err)
	}
	return checkWritable(j.Output)
}

// checkModelOutput is checkOutput for a model or statistics, which replace no file of data. In "-o run*.npy", where the
// output's name was forgotten, the shell makes the first data file the output.
func (j *job) checkModelOutput(inputs ...string) error {
	if err := j.checkOutput(inputs...); err != nil {
		return err
	}
	if dataset.IsData(j.ctx, j.Output) && !envelope.Is(j.Output) {
		return option.Invalidf("{output} names %s, which holds data, and a model or statistics would replace it; "+
			"give another name, or remove the file first", j.Output)
	}
	return nil
}

func checkWritable(path string) error {
	file, err := safefile.Create(path)
	if err == nil {
		file.Abort()
	}
	return err
}

// checkAlive closes the data, and returns an error if that fails or the job was cancelled. No output may appear before it.
// Call it after withBackend has returned, since a device may report a failure only when it is closed.
func (j *job) checkAlive() error { return cmp.Or(j.closeData(), j.ctx.Err()) }

// commit is checkAlive, and then calls write with the path of the output if there is one.
func (j *job) commit(write func(path string) error) error {
	if err := j.checkAlive(); err != nil || j.Output == "" {
		return err
	}
	return write(j.Output)
}

// invalid marks err, which may be nil, as the fault of the options, unless it is that of a file which they name.
func invalid(err error) error {
	if errors.As(err, new(*expansion.FileError)) {
		return err
	}
	return option.Invalid(err)
}
