package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
)

func sqfaTuneCommand() *cli.Command {
	// These flags of 'sqfa fit' make no sense for a choice on held-out rows.
	excluded := slices.Concat(classFileFlags, flagNames(statsFlags()), []string{"auto", "start", "rough"})
	flags := withoutFlags(sqfaFitCommand().Flags, excluded...)
	for _, flag := range flags {
		switch f := plainFlag(flag).(type) {
		case *cli.IntFlag:
			if f.Name == "restarts" {
				f.DefaultText = "0"
			} else if slices.Contains([]string{"filters", "neighbours", "refine-steps"}, f.Name) {
				f.DefaultText = "chosen"
			}
		case *cli.Float64Flag:
			if f.Name == "noise" {
				f.DefaultText = "chosen"
			}
		case *cli.StringFlag:
			if slices.Contains([]string{"distance", "decoder", "priors"}, f.Name) {
				f.DefaultText, f.Usage = "chosen", strings.Replace(f.Usage, " (the default)", "", 1)
			}
		}
	}
	return &cli.Command{
		Name:      "tune",
		Usage:     "make the best classifier: choose the filters, the objective and the decoder on held-out rows",
		ArgsUsage: "DATA... --labels L -o MODEL",
		Description: "Searches as 'sqfa fit --auto' does, and also chooses the number of filters, the decoder and the priors. A flag\n" +
			"fixes its choice. Trials are scored as wholes. With --group-by, whole people or runs are held out. It prints\n" +
			"what it chose, and the flags with which 'sqfa fit' repeats that.\n\n" +
			"Example:\n  lento generate disparity --per-class 100 -o disparity.npz\n  lento sqfa tune disparity.npz -o best.npz\n" +
			"  lento sqfa tune eeg.npz --axes trial,channel,time --group-by run -o eeg_model.npz",
		Flags:  flags,
		Action: action(func(r *run) (result, error) { return fitRows(r, readSQFATuneFlags) }),
	}
}

func readSQFATuneFlags(r *run, o *lento.SQFA) error {
	o.Tune = true
	err := readSQFAFlags(r, o)
	o.FlatPriors = r.String("priors") == "flat"
	return err
}
