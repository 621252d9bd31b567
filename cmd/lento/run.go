package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/device"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/report"
)

const maxThreads = 1024

func commonFlags() []cli.Flag {
	const group = "Everywhere"
	return []cli.Flag{
		&cli.StringFlag{Category: group, Name: "backend", Value: "auto",
			Usage: "`auto`, cpu or gpu; auto takes a GPU if the job repays starting it"},
		&cli.StringFlag{Category: group, Name: "devices",
			Usage: "use the GPUs in `LIST`, all or such as 0,2; fits, stats and heuristics spread over them, others take the first"},
		&cli.IntFlag{Category: group, Name: "threads", DefaultText: "all", Usage: "use at most `N` threads"},
		&cli.Uint64Flag{Category: group, Name: "seed", Usage: "seed all random numbers with `N`"},
		switchFlag(group, "quiet", "print no progress and no notes; warnings remain"),
		switchFlag(group, "json", "print the result as one JSON object"),
	}
}

func switchFlag(group, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: group, Name: name, Usage: usage, DisableDefaultText: true}
}

func outputFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: usage}
}

var onCPU = backend.Info{Kind: backend.CPU}

// run is one execution of a command.
type run struct {
	*cli.Context
	used     backend.Info // the device that does the work
	cards    []*card      // those of --devices that were opened
	progress *progress
	notes    []string
	warnings []string
	cleanup  []func() error
	page     func() (*report.Page, error) // set by a command that takes --report: see withReport
}

// result is what a command prints: keys for --json, and a table, with tabs between its cells, for people.
type result struct {
	keys  map[string]any
	table func(w io.Writer)
}

// action gives a command its common flags, its cleaning up and its printing.
func action(command func(*run) (result, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := cmp.Or(asUsage(device.Choice(c.String("backend")).Validate()), atLeast(c, 0, "threads"), checkDevices(c)); err != nil {
			return err
		}
		runtime.GOMAXPROCS(min(c.Int("threads"), maxThreads))
		r := &run{Context: c, used: onCPU, warnings: []string{}, progress: startProgress(c.App.ErrWriter, c.Bool("quiet"))}
		res, err := r.withPictures(command)
		r.progress.stop()
		if err = cmp.Or(err, r.release()); res.keys == nil { // a failed self-test has a result as well
			return err
		}
		return errors.Join(err, r.print(res))
	}
}

func (r *run) print(res result) error {
	info := r.used
	var messages, out bytes.Buffer
	for _, note := range r.notes {
		if !r.Bool("quiet") {
			fmt.Fprintln(&messages, note)
		}
	}
	for _, warning := range r.warnings {
		fmt.Fprintln(&messages, "warning:", warning)
	}
	_, _ = r.App.ErrWriter.Write(messages.Bytes()) // a closed standard error must not cost the result

	if r.Bool("json") {
		res.keys["backend"], res.keys["warnings"] = info.Kind, r.warnings
		if info.Kind == backend.GPU {
			res.keys["device"], res.keys["emulated"] = info.Name, info.Emulated
		}
		if info.Kind == backend.GPU && r.cards != nil {
			res.keys["devices_used"] = r.cards
		}
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(res.keys); err != nil {
			return err
		}
	} else {
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		res.table(table)
		if info.Kind == backend.GPU {
			line(table, "\nComputed on: %s", r.deviceNames())
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	_, err := r.App.Writer.Write(out.Bytes())
	return err
}

// line writes a line of a table, which is in memory and so cannot fail.
func line(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) }

// release closes the backend and the data.
func (r *run) release() (err error) {
	for _, cleanup := range r.cleanup {
		err = cmp.Or(err, cleanup())
	}
	r.cleanup = nil
	return err
}

// commit lets the output appear, but only after release, which can be what brings a device's failure to light.
func (r *run) commit(write func(path string) error) error {
	if err := cmp.Or(r.release(), r.Err()); err != nil {
		return err
	}
	return write(r.String("output"))
}

// warn adds warnings, and returns all so far.
func (r *run) warn(warnings ...string) []string {
	r.warnings = append(r.warnings, warnings...)
	return r.warnings
}

// open chooses the backend for a job of about this many floating-point operations.
func (r *run) open(work float64) (backend.Backend, error) {
	if r.IsSet("devices") {
		b, _, err := r.openListed(1)
		return b, err
	}
	b, warning, err := device.Open(device.Options{Backend: device.Choice(r.String("backend")), Work: work})
	if err != nil {
		return nil, err
	}
	if warning != "" {
		r.warn(warning)
	}
	r.used, r.cleanup = b.Info(), append(r.cleanup, b.Close)
	return b, nil
}

// onHost is open for a command that gives a GPU nothing to do.
func (r *run) onHost() error {
	if _, err := r.open(0); err != nil {
		return err
	}
	if r.used.Kind == backend.GPU {
		r.used = onCPU
		r.warn("this command runs on the CPU whatever the backend")
	}
	return nil
}

// needOutput checks that -o was given.
func (r *run) needOutput() error {
	if r.String("output") == "" {
		return usagef("-o is missing: the usage is '%s %s'", r.Command.HelpName, r.Command.ArgsUsage)
	}
	return nil
}

// checkOutput finds out, before any long work, whether the output can be written and is none of the inputs.
func (r *run) checkOutput(inputs []string) error {
	if err := safefile.Distinct(r.String("output"), inputs); err != nil {
		return asUsage(err)
	}
	file, err := safefile.Create(r.String("output"))
	if err == nil {
		file.Abort()
	}
	return err
}

// number is a float64 that is null in JSON, and a dash in a table, where it is undefined.
type number float64

func (n number) undefined() bool { return math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) }

func (n number) MarshalJSON() ([]byte, error) {
	if n.undefined() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

func (n number) String() string {
	if n.undefined() {
		return "-"
	}
	if n >= 1e4 {
		return fmt.Sprintf("%.2e", float64(n))
	}
	return fmt.Sprintf("%.4f", float64(n))
}

// digits writes the number with this many significant digits.
func (n number) digits(count int) string {
	if n.undefined() {
		return "-"
	}
	return fmt.Sprintf("%.*g", count, float64(n))
}
