package main

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/experiment"
	"github.com/lento/lento/report"
)

func reproducePositionCommand() *cli.Command {
	return &cli.Command{
		Name:  "position",
		Usage: "the last three rows of the SFA paper's Table II: a network learns where a face is",
		Description: "Trains the network 'pairs' with each expansion on the images of 'lento generate position'.\n\n" +
			"Example:\n  lento reproduce position --faces portraits/ --expansion qexp/q2 --expansion 0.8exp",
		Flags:  positionFlags(expansionsFlag("the six that the paper tried")),
		Action: action(runReproducePosition),
	}
}

func reproduceScoreCommand() *cli.Command {
	return &cli.Command{
		Name:  "score",
		Usage: "measure how well the heuristics' score predicts the error on the position task",
		Description: "Runs 'lento heuristics' and 'lento reproduce position' on the same expansions.\n\n" +
			"Example:\n  lento reproduce score --faces portraits/ --backgrounds scenes/ --repeats 3",
		Flags:  withSimulationFlags(positionFlags(expansionsFlag("twelve that had no part in choosing the score"))...),
		Action: action(runReproduceScore),
	}
}

func positionFlags(flags ...cli.Flag) []cli.Flag {
	return append(append(append(flags, pictureFlags()...), imageCountFlags()...),
		&cli.IntFlag{Name: "repeats", Value: 1, Usage: "take the median of `N` runs of the position task, with seeds that count up"})
}

// positionTask returns the options of positionFlags, and says what the images show.
func (r *run) positionTask() (opt experiment.PositionOptions, source string, err error) {
	opt = experiment.PositionOptions{
		Images: r.Int("images"), TestImages: r.Int("test-images"), Repeats: r.Int("repeats"), Seed: r.Uint64("seed"),
		Progress: func(done float64) { r.progress.set("position task", done) },
	}
	opt.Expansions, err = r.expansions()
	err = cmp.Or(needArgs(r.Context, 0, 0), err,
		atLeast(r.Context, experiment.MinImages, "images"), atLeast(r.Context, 2, "test-images"), atLeast(r.Context, 1, "repeats"))
	if err == nil {
		opt.Pictures, source, err = r.readPictures()
	}
	return opt, source, err
}

type positionMeasures struct {
	DeltaTrain  number `json:"delta_train"`
	DeltaTest   number `json:"delta_test"`
	RMSE        number `json:"rmse"`
	MedianError number `json:"median_error"`
}

func newPositionMeasures(m experiment.Measures) positionMeasures {
	return positionMeasures{number(m.DeltaTrain), number(m.DeltaTest), number(m.RMSE), number(m.MedianError)}
}

type positionColumn struct {
	Name string `json:"name"`
	positionMeasures
	Score *number            `json:"score,omitempty"`
	Runs  []positionMeasures `json:"runs,omitempty"`
	Paper *positionMeasures  `json:"paper,omitempty"`
}

// positionColumns also passes on the results' warnings.
func (r *run) positionColumns(results []experiment.PositionResult) (columns []positionColumn) {
	for _, res := range results {
		c := positionColumn{Name: res.Expansion.Label(), positionMeasures: newPositionMeasures(res.Measures)}
		for _, m := range res.Runs {
			if len(res.Runs) > 1 {
				c.Runs = append(c.Runs, newPositionMeasures(m))
			}
		}
		for _, warning := range res.Warnings {
			r.warn(c.Name + ": " + warning)
		}
		columns = append(columns, c)
	}
	return columns
}

// describeRuns says what the figures of the position task come from.
func describeRuns(opt experiment.PositionOptions, source string) string {
	text := fmt.Sprintf("%d training and %d test images of 32 x 32, of %s", opt.Images, opt.TestImages, source)
	if opt.Repeats > 1 {
		text += fmt.Sprintf("; medians of %d runs", opt.Repeats)
	}
	return text
}

func runReproducePosition(r *run) (result, error) {
	opt, source, err := r.positionTask()
	if err != nil {
		return result{}, err
	}
	if opt.Backend, err = r.open(opt.Work()); err != nil {
		return result{}, err
	}
	results, err := experiment.Position(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	columns := r.positionColumns(results)
	for i, res := range results {
		p, _ := experiment.TableII(res.Expansion)
		columns[i].Paper = &positionMeasures{number(p.DeltaTrain), number(p.DeltaTest), number(p.RMSE), number(math.NaN())}
	}
	const paper = "the authors' own photographs and network, which are not available"
	data := describeRuns(opt, source)
	r.page = func() (*report.Page, error) { return report.Position(results), nil }
	return result{map[string]any{"expansions": columns, "data": data, "paper_data": paper}, func(w io.Writer) {
		type column = positionColumn
		tableRow(w, "\t", columns, func(c column) any { return c.Name })
		pairOfRows(w, "delta, training", columns, func(c column) (number, number) { return c.DeltaTrain, c.Paper.DeltaTrain })
		pairOfRows(w, "delta, test", columns, func(c column) (number, number) { return c.DeltaTest, c.Paper.DeltaTest })
		pairOfRows(w, "RMSE, pixels", columns, func(c column) (number, number) { return c.RMSE, c.Paper.RMSE })
		tableRow(w, "median error\tlento", columns, func(c column) any { return c.MedianError })
		line(w, "\nlento: %s. Guessing gives an RMSE of 4.62.", data)
		line(w, "paper: %s. Compare the order of the expansions, and not the values.", paper)
		line(w, "A dash marks a value that overflows, or that the paper lacks.")
	}}, nil
}

func runReproduceScore(r *run) (result, error) {
	simulation, err := r.simulation("")
	if err != nil {
		return result{}, err
	}
	opt, source, err := r.positionTask()
	if err != nil {
		return result{}, err
	}
	if opt.Expansions == nil {
		opt.Expansions = experiment.HeldOut()
	}
	opt.Progress = func(done float64) { r.progress.set("scores and position task", done) }
	if opt.Backend, err = r.open(opt.Work()); err != nil {
		return result{}, err
	}
	v, err := experiment.ValidateScore(r.Context.Context, opt, simulation)
	if err != nil {
		return result{}, err
	}
	columns, data := r.positionColumns(v.Position), describeRuns(opt, source)
	for i, res := range v.Heuristics {
		if columns[i].Score = new(number(res.Score())); columns[i].Score.undefined() {
			r.warn(columns[i].Name + " has too many dimensions for a score, and is left out of the correlations")
		}
	}
	if v.Scored < 3 {
		r.warn("a rank correlation needs at least 3 expansions with a score")
	}
	keys := map[string]any{
		"expansions": columns, "data": data, "rank_correlation": number(v.RMSE), "rank_correlation_median": number(v.MedianError),
	}
	r.page = func() (*report.Page, error) { return report.Score(v), nil }
	return result{keys, func(w io.Writer) {
		line(w, "expansion\tscore\tdelta, training\tdelta, test\tRMSE\tmedian error")
		for _, c := range columns {
			line(w, "%s\t%v\t%v\t%v\t%v\t%v", c.Name, c.Score, c.DeltaTrain, c.DeltaTest, c.RMSE, c.MedianError)
		}
		line(w, "\nRank correlation (Spearman) of the score over %d expansions: %v with the RMSE, %v with the median error.",
			v.Scored, number(v.RMSE), number(v.MedianError))
		line(w, "From %s.", data)
	}}, nil
}
