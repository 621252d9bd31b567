package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/backend"
	"github.com/lento/lento/device"
	"github.com/lento/lento/internal/base/jsonobject"
	"github.com/lento/lento/report"
)

const maxThreads = 1024

// run is one execution of a command.
type run struct {
	*cli.Context
	ctx      context.Context
	settings lento.Settings
	progress *progress
}

// result is what a command prints.
type result struct {
	// value gives the keys of --json. It is nil if the command failed without a result.
	value any
	// outcome adds the keys that all commands have, and the notes and warnings for standard error.
	outcome lento.Outcome
	// table writes the result for people, with tabs between the cells.
	table func(w io.Writer)
	// page is set by a command that takes --report.
	page func() (*report.Page, error)
}

// tabulated is a job's result that brings its own tables and its own page.
type tabulated interface {
	Tables() []report.Table
	Page() (*report.Page, error)
}

func tabulatedResult(value tabulated, outcome lento.Outcome) result {
	return result{value, outcome, func(w io.Writer) { printTables(w, value.Tables()) }, value.Page}
}

func printTables(w io.Writer, tables []report.Table) {
	for i, t := range tables {
		if i > 0 {
			line(w, "")
		}
		line(w, "%s", strings.Join(t.Lines(), "\n"))
	}
}

// line writes a line of a table, which is in memory and so cannot fail.
func line(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) }

// action gives a command its common flags, its progress bar, its --report and its printing.
func action(command func(*run) (result, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		r := &run{Context: c, ctx: c.Context}
		r.settings = lento.Settings{
			Output: c.String("output"), Backend: device.Choice(c.String("backend")), Devices: device.List(c.String("devices")),
			Progress: func(stage string, done float64) { r.progress.set(stage, done) },
		}
		if err := cmp.Or(r.settings.Validate(), r.atLeast(0, "threads"), r.notEmpty("devices")); err != nil {
			return err
		}
		runtime.GOMAXPROCS(min(c.Int("threads"), maxThreads))
		r.progress = startProgress(c.App.ErrWriter, c.Bool("quiet"))
		if p := parentOf(r.ctx); p != nil {
			r.progress.shown.Go(func() { p.follow(r.progress) })
		}
		res, err := r.withPictures(command)
		r.progress.stop()
		if res.value == nil { // a failed self-test has a result as well
			return err
		}
		res.outcome.Warnings = append(repeatedFlagWarnings(c), res.outcome.Warnings...)
		return errors.Join(err, r.print(res))
	}
}

func (r *run) print(res result) error {
	var messages bytes.Buffer
	if !r.Bool("quiet") {
		for _, note := range res.outcome.Notes {
			line(&messages, "%s", note)
		}
	}
	for _, warning := range res.outcome.Warnings {
		line(&messages, "warning: %s", warning)
	}
	_, _ = r.App.ErrWriter.Write(messages.Bytes()) // a closed standard error must not cost the result

	text, err := r.format(res)
	if err != nil {
		return err
	}
	_, err = r.App.Writer.Write(text)
	return err
}

// format returns the result as JSON, or as aligned text.
func (r *run) format(res result) ([]byte, error) {
	if r.Bool("json") {
		res.outcome.Warnings = append([]string{}, res.outcome.Warnings...) // a list even if it is empty
		return jsonobject.Join(res.value, res.outcome)
	}
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	res.table(table)
	if res.outcome.Backend == backend.GPU {
		line(table, "\nComputed on: %s", deviceNames(res.outcome.Hardware))
	}
	err := table.Flush()
	return text.Bytes(), err
}

func deviceNames(h lento.Hardware) string {
	var names []string
	for _, used := range h.DevicesUsed {
		names = append(names, fmt.Sprintf("%s (device %d)", used.Name, used.Index))
	}
	return cmp.Or(strings.Join(names, ", "), h.Device)
}

// isStdout reports whether an output goes to standard output, which then has no room for a summary.
func isStdout(path string) bool { return path == "/dev/stdout" || path == "/dev/stdout.npy" }
