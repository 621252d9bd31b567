package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/report"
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

// ticaOptions returns nil unless TICA is wanted.
func ticaOptions(c *cli.Context, wanted bool) (*sfa.TICA, error) {
	switch step := c.Float64("dt"); {
	case !wanted && (c.IsSet("dt") || c.Bool("kinetic-map")):
		return nil, usagef("--dt and --kinetic-map need --tica")
	case !wanted:
		return nil, nil
	case c.String("graph") != "":
		return nil, usagef("--tica pairs rows in time, so it cannot go with --graph")
	case c.IsSet("dt") && !(step > 0 && step <= math.MaxFloat64):
		return nil, usagef("--dt must be a positive number, not %v", step)
	default:
		return &sfa.TICA{Step: step, KineticMap: c.Bool("kinetic-map")}, nil
	}
}

// ticaTable is deltaTable for TICA.
func ticaTable(w io.Writer, m *sfa.Model) {
	line(w, "\nfeature\tdelta\teigenvalue\ttimescale")
	values, times := m.Eigenvalues(), m.Timescales()
	for i, delta := range m.Delta {
		line(w, "%d\t%.10g\t%.10g\t%s", i+1, delta, values[i], number(times[i]).digits(6))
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
	opt, errOptions := r.featureOptions(true)
	lags, err := parseLags(r.String("lags"))
	if err = cmp.Or(errOptions, needArgs(r.Context, 1, -1), err); err != nil {
		return result{}, err
	}
	d, err := r.openData(r.Args().Slice(), dataset.Options{})
	if err != nil {
		return result{}, err
	}
	if err := r.prepareSFA(&opt, d, len(lags)); err != nil {
		return result{}, err
	}
	t, err := sfa.FitTimescales(r.Context.Context, d, lags, opt)
	if err != nil {
		return result{}, d.explain(err)
	}
	r.warn(t.Warnings...)
	r.page = func() (*report.Page, error) { return report.Timescales(t), nil }
	return timescalesResult(t), nil
}

func timescalesResult(t *sfa.Timescales) result {
	var values, times [][]number
	for i := range t.Lags {
		values, times = append(values, numbers(t.Eigenvalues[i])), append(times, numbers(t.Timescales[i]))
	}
	keys := map[string]any{
		"lags": t.Lags, "timescales": times, "eigenvalues": values, "dt": t.Step,
		"pairs": t.Pairs, "rank": t.Ranks, "samples": t.Samples, "dim": t.Dim,
	}
	return result{keys, func(w io.Writer) {
		cells := []string{"lag", "pairs", "timescale 1"}
		for j := 2; j <= len(times[0]); j++ {
			cells = append(cells, strconv.Itoa(j))
		}
		line(w, "%s", strings.Join(cells, "\t"))
		for i, lag := range t.Lags {
			cells = append(cells[:0], fmt.Sprintf("%d\t%d", lag, t.Pairs[i]))
			for _, time := range times[i] {
				cells = append(cells, time.digits(6))
			}
			line(w, "%s", strings.Join(cells, "\t"))
		}
	}}
}
