package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/experiment"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sqfa/baseline"
	"github.com/lento/lento/task"
)

func reproduceSpeedCommand() *cli.Command {
	return &cli.Command{
		Name:  "speed",
		Usage: "the SQFA paper's Tables 1 and 2: estimating the speed of videos",
		Description: "Compares PCA, factor analysis, kernel PCA, AMA-Gauss and SQFA with 4 filters and a noise of 0.001.\n" +
			"The paper's videos are not available, so these are generated, as by 'generate speed'.\n\n" +
			"Example:\n  lento reproduce speed --seed 3",
		Flags:  append(stimulusFlags(), kernelRowsFlag()),
		Action: action(runReproduceSpeed),
	}
}

func runReproduceSpeed(r *run) (result, error) {
	entries := stimulusEntries(r, task.SpeedTask())
	err := cmp.Or(onlyPhotos(r), atLeast(r.Context, 2, "per-class", "kernel-rows"), atLeast(r.Context, 1, "test-per-class"))
	if err := cmp.Or(err, roomFor(3*entries)); err != nil {
		return result{}, err
	}
	opt := experiment.SpeedOptions{PerClass: r.Int("per-class"), TestPerClass: r.Int("test-per-class")}
	opt.Seed, opt.KernelRows = r.Uint64("seed"), r.Int("kernel-rows")
	opt.Progress = func(done float64) { r.progress.set("comparing", done) }
	if opt.Photos, _, err = r.readPhotos(); err != nil {
		return result{}, err
	}
	columns := float64(task.SpeedTask().Columns())
	if opt.Backend, err = r.open(experiment.CompareOptions{Folds: 1}.Work(entries/columns, columns)); err != nil {
		return result{}, err
	}
	r.progress.set("generating", 0)
	c, err := experiment.Speed(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	r.warn(c.Warnings...)
	videos := "generated textures"
	if opt.Photos != nil {
		videos = "generated from photographs"
	}
	keys, ratio := comparisonKeys(c), secondsOf(c, baseline.AMA)/secondsOf(c, baseline.SQFA)
	keys["videos"], keys["time_ratio"] = videos, number(ratio)
	for i, method := range keys["methods"].([]map[string]any) {
		p := experiment.SpeedTables(c.Methods[i].Method)
		method["paper"] = map[string]map[string]number{
			"gaussian": {"nll": number(p.NLL), "mse": number(p.MSE), "mae": number(p.MAE)},
			"knn":      {"accuracy": number(p.KNNAccuracy), "mse": number(p.KNNMSE), "mae": number(p.KNNMAE)},
		}
	}
	r.page = func() (*report.Page, error) { return report.Speed(c) }
	return result{keys, func(w io.Writer) {
		speedTables(w, c)
		line(w, "\nAMA-Gauss took %.1f times as long as SQFA (%.2f s against %.2f s); the paper reports %d.",
			ratio, secondsOf(c, baseline.AMA), secondsOf(c, baseline.SQFA), experiment.PrintedSpeedup)
		line(w, "The videos are %s, since the paper's are not available: compare the ordering, not the values.", videos)
	}}, nil
}

func secondsOf(c *experiment.Comparison, method baseline.Method) float64 {
	if o := c.Methods[slices.IndexFunc(c.Methods, func(o experiment.Outcome) bool { return o.Method == method })]; o.Err == nil {
		return o.Seconds
	}
	return math.NaN()
}

func speedTables(w io.Writer, c *experiment.Comparison) {
	names := map[baseline.Method]string{
		baseline.PCA: "PCA", baseline.FA: "FA", baseline.KPCA: "KPCA", baseline.AMA: "AMA-Gauss", baseline.SQFA: "SQFA",
	}
	row := func(o experiment.Outcome, format string, values ...any) {
		if o.Err != nil {
			format, values = "failed\t\t\t\t\t", nil
		}
		line(w, "%s\t%s", names[o.Method], fmt.Sprintf(format, values...))
	}
	line(w, "Table 1: the Gaussian decoder\n\tNLL\tpaper\tMSE\tpaper\tMAE\tpaper")
	for _, o := range c.Methods {
		if g, p := o.Gaussian, experiment.SpeedTables(o.Method); o.Method.Linear() {
			row(o, "%.3f\t%.2f\t%.2f\t%.2f\t%.2f\t%.2f", g.NLL, p.NLL, g.MSE, p.MSE, g.MAE, p.MAE)
		}
	}
	line(w, "\nTable 2: five nearest neighbours\n\t%% correct\tpaper\tMSE\tpaper\tMAE\tpaper")
	for _, o := range c.Methods {
		k, p := o.KNN, experiment.SpeedTables(o.Method)
		row(o, "%.1f\t%.1f\t%.2f\t%.2f\t%.2f\t%.2f", 100*k.Accuracy, 100*p.KNNAccuracy, k.MSE, p.KNNMSE, k.MAE, p.KNNMAE)
	}
}
