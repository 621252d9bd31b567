// Command lento finds quadratic structure in data: slow features of time series, and features that tell classes apart
// by their second moments.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/version"
	"github.com/lento/lento/option"
)

// Exit statuses.
const (
	exitFailure     = 1 // the data or the machine is at fault
	exitUsage       = 2 // the command line is at fault
	exitInterrupted = 130
)

// grace is how long an interrupted command has to clean up. After that the program exits: a command that is still
// inside a long factorisation has no files open.
const grace = 500 * time.Millisecond

// finishing is set by a command that writes its output when it is interrupted. Such a command gets all the time it needs.
var finishing atomic.Bool

func main() {
	cli.HelpPrinter = printHelp
	ctx, stop := signal.NotifyContext(context.Background(), interrupts()...)
	done := make(chan error, 1)
	go func() {
		if len(os.Args) == 2 && os.Args[1] == "serve" {
			done <- serve(ctx, os.Stdin, os.Stderr)
		} else {
			done <- execute(ctx, os.Args, os.Stdout, os.Stderr)
		}
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(grace):
			err = ctx.Err()
			if finishing.Load() {
				signal.Ignore(syscall.SIGHUP) // a terminal that closes may send several
				stop()
				line(os.Stderr, "writing the output; interrupt again to give it up")
				err = <-done
			}
		}
	}
	stop()
	os.Exit(exitStatus(os.Stderr, err))
}

// execute runs a command line, which begins with the program's name.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	app := newApp(stdout, stderr)
	args, err := flagsFirst(app, args)
	if err != nil {
		return err
	}
	return app.RunContext(ctx, args)
}

// interrupts lists the signals that cancel a command. A hang-up is one of them, except under nohup.
func interrupts() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// exitStatus prints err as one line.
func exitStatus(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	status, message := exitFailure, strings.ReplaceAll(err.Error(), "\n", "; ")
	switch {
	case errors.Is(err, context.Canceled):
		status, message = exitInterrupted, "interrupted"
	case option.IsInvalid(err), errors.As(err, new(*dataset.OptionError)):
		status = exitUsage
	}
	_, _ = fmt.Fprintln(stderr, "lento:", message) // there is nowhere else to say it
	return status
}

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:    "lento",
		Usage:   "find quadratic structure in data, by Slow Feature Analysis and Supervised Quadratic Feature Analysis",
		Version: version.WithCommit(),
		Commands: []*cli.Command{
			withReport(heuristicsCommand()),
			sfaCommand(), hsfaCommand(),
			{Name: "sqfa", Usage: "Supervised Quadratic Feature Analysis", Subcommands: []*cli.Command{sqfaFitCommand(), sqfaTuneCommand()}},
			statsCommand(),
			withReport(compareCommand()),
			monitorCommand(),
			withReport(reproduceCommand()),
			reportCommand(),
			transformCommand(), predictCommand(), evaluateCommand(),
			infoCommand(), generateCommand(), devicesCommand(), selftestCommand(), withReport(benchCommand()),
			completionCommand(),
		},
		Writer: stdout, ErrWriter: stderr,
		OnUsageError:   onUsageError,
		ExitErrHandler: func(*cli.Context, error) {}, // main decides
	}
	addSlurm(app)
	eachCommand(app.Commands, func(c *cli.Command) {
		c.OnUsageError, c.HideHelpCommand = onUsageError, true
		if c.Action != nil {
			c.Flags = append(c.Flags, commonFlags()...)
			c.CustomHelpTemplate = commandHelp
		}
	})
	return app
}

func eachCommand(commands []*cli.Command, visit func(*cli.Command)) {
	for _, c := range commands {
		visit(c)
		eachCommand(c.Subcommands, visit)
	}
}
