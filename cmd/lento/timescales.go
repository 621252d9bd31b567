package main

import (
	"cmp"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/sfa"
)

func stepFlag() cli.Flag {
	return &cli.Float64Flag{Name: "dt", DefaultText: "1", Usage: "give timescales in units in which rows lie `T` apart"}
}

func ticaFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("", "tica", "take the mean and covariance over both ends of every pair, and give eigenvalues and timescales"),
		stepFlag(),
		switchFlag("", "kinetic-map", "scale each TICA feature by its eigenvalue"),
	}
}

// readTICAFlags reads the flags that only TICA takes. It sets the options of TICA to nil unless the fit is one.
func readTICAFlags(r *run, o *lento.SFA, isTICA bool) error {
	switch step := r.Float64("dt"); {
	case !isTICA && (r.IsSet("dt") || r.Bool("kinetic-map")):
		return usagef("--dt and --kinetic-map need --tica")
	case !isTICA:
		o.TICA = nil
		return nil
	case r.String("graph") != "":
		return usagef("--tica pairs rows in time, so it cannot go with --graph")
	case r.IsSet("dt") && !(step > 0 && step <= math.MaxFloat64):
		return usagef("--dt must be a positive number, not %v", step)
	}
	o.TICA = cmp.Or(o.TICA, new(sfa.TICA))
	take(r, "dt", &o.TICA.Step)
	take(r, "kinetic-map", &o.TICA.KineticMap)
	return nil
}

// ticaTable is deltaTable for TICA.
func ticaTable(w io.Writer, m *sfa.Model) {
	line(w, "timescales\tin %s", m.TimescaleUnit())
	line(w, "\nfeature\tdelta\teigenvalue\ttimescale")
	values, times := m.Eigenvalues(), m.Timescales()
	for i, delta := range m.Delta {
		line(w, "%d\t%.10g\t%.10g\t%s", i+1, delta, values[i], digits.Significant(times[i], 6))
	}
}

func sfaTimescalesCommand() *cli.Command {
	return &cli.Command{
		Name:      "timescales",
		Usage:     "find TICA's implied timescales at many lags, in one reading of the data",
		ArgsUsage: "DATA... --lags LIST",
		Description: "Each file is a trajectory. A good lag for TICA is one beyond which the timescales level off.\n\n" +
			"Example:\n  lento sfa timescales run*.npy --lags 1,10,100 --dt 0.2",
		Flags: withDataFlags(append(featureFlags(),
			&cli.StringFlag{Name: "lags", Usage: "pair rows at each distance in `LIST`: 1,10,100 or 1-5,10"}, stepFlag())...),
		Action: action(runSFATimescales),
	}
}

func parseLags(list string) (lags []int, err error) {
	const most = 10000
	if list == "" {
		return nil, usagef("--lags is missing: give a list such as 1,10,100")
	}
	for field := range strings.SplitSeq(strings.ReplaceAll(list, " ", ""), ",") {
		first, last, isRange := strings.Cut(field, "-")
		if !isRange {
			last = first
		}
		from, errFrom := strconv.Atoi(first)
		to, errTo := strconv.Atoi(last)
		if errFrom != nil || errTo != nil || from < 1 || to < from {
			return nil, usagef("--lags takes whole numbers from 1 and ranges of them, such as 1-5,10,100, not %q", field)
		}
		if to-from >= most-len(lags) {
			return nil, usagef("--lags takes at most %d lags", most)
		}
		for i := range to - from + 1 {
			lags = append(lags, from+i)
		}
	}
	return lags, nil
}

func runSFATimescales(r *run) (result, error) {
	var method lento.SFA
	lags, errLags := parseLags(r.String("lags"))
	if err := cmp.Or(readFeatureFlags(r, &method), readTICAFlags(r, &method, true), r.needArgs(1, -1), errLags); err != nil {
		return result{}, err
	}
	t, err := lento.FitTimescales(r.ctx, r.data(r.Args().Slice()), lags, method, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(t, t.Outcome), nil
}
