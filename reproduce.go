package lento

import (
	"cmp"
	"context"
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sqfa/baseline"
	"github.com/lento/lento/task"
)

// PaperHeuristics holds what Table II of the SFA paper prints for an expansion.
type PaperHeuristics struct {
	P        [7]Number `json:"p"`
	OvLabels Number    `json:"ov_labels"`
	Oamp     Number    `json:"oamp"`
}

// ReproducedExpansions is the result of [ReproduceExpansions].
type ReproducedExpansions struct {
	Details    []heuristics.Result `json:"-"`
	Expansions []ExpansionScores   `json:"expansions"`
	Outcome
}

// ReproduceExpansions computes the rows P1 to Oamp of the SFA paper's Table II, and sets the paper's values beside them.
func ReproduceExpansions(ctx context.Context, seed uint64, s Settings) (*ReproducedExpansions, error) {
	return runJob(ctx, s, func(j *job) (*ReproducedExpansions, error) {
		results, err := j.evaluateHeuristics(heuristics.Options{Seed: seed})
		reproduced := &ReproducedExpansions{Details: results}
		for _, r := range results {
			printed, _ := experiment.TableII(r.Expansion)
			scores := newExpansionScores(r)
			scores.Paper = &PaperHeuristics{[7]Number(numbers(printed.P[:])), Number(printed.OvLabels), Number(printed.Oamp)}
			reproduced.Expansions = append(reproduced.Expansions, scores)
		}
		return reproduced, err
	})
}

// Tables returns lento's values and the paper's for people to read.
func (r *ReproducedExpansions) Tables() []report.Table { return report.TableIITables(r.Details) }

// Page draws lento's values against the paper's.
func (r *ReproducedExpansions) Page() (*report.Page, error) {
	return withTables(report.TableII(r.Details), r.Tables()), nil
}

// ReproducedPosition is the result of [ReproducePosition].
type ReproducedPosition struct {
	Details    []experiment.PositionResult `json:"-"`
	Expansions []PositionScores            `json:"expansions"`
	// Data and PaperData say what lento's values and the paper's come from.
	Data      string `json:"data"`
	PaperData string `json:"paper_data"`
	Outcome
}

// ReproducePosition computes the last three rows of the SFA paper's Table II, and sets the paper's values beside them.
func ReproducePosition(ctx context.Context, t PositionTask, s Settings) (*ReproducedPosition, error) {
	return runJob(ctx, s, func(j *job) (*ReproducedPosition, error) {
		opt, description, err := j.preparePosition(t)
		if err != nil {
			return nil, err
		}
		r := &ReproducedPosition{Data: description, PaperData: "the authors' own photographs and network, which are not available"}
		err = j.withBackend(positionEstimate(opt), func(b backend.Backend, _ []backend.Backend) (err error) {
			opt.Backend = b
			r.Details, err = experiment.Position(ctx, opt)
			return err
		})
		if err != nil {
			return nil, err
		}
		r.Expansions = j.positionScores(r.Details)
		for i, result := range r.Details {
			p, _ := experiment.TableII(result.Expansion) // NaN for an expansion that the paper lacks
			r.Expansions[i].Paper = &PositionMeasures{Number(p.DeltaTrain), Number(p.DeltaTest), Number(p.RMSE), Number(math.NaN())}
		}
		return r, nil
	})
}

// Tables returns lento's values and the paper's for people to read.
func (r *ReproducedPosition) Tables() []report.Table {
	return report.PositionTables(r.Details, r.Data, r.PaperData)
}

// Page draws lento's values beside the paper's.
func (r *ReproducedPosition) Page() (*report.Page, error) {
	return withTables(report.Position(r.Details), r.Tables()), nil
}

// ReproducedScore is the result of [ReproduceScore].
type ReproducedScore struct {
	Details    experiment.Validation `json:"-"`
	Expansions []PositionScores      `json:"expansions"`
	Data       string                `json:"data"`
	// These are Spearman's correlations of the score with the RMSE, and with the median error.
	RankCorrelation       Number `json:"rank_correlation"`
	RankCorrelationMedian Number `json:"rank_correlation_median"`
	Outcome
}

// ReproduceScore measures how well the heuristics' score predicts the error on the position task. Of the simulation it
// takes only the size.
func ReproduceScore(ctx context.Context, t PositionTask, simulation heuristics.Options, s Settings) (*ReproducedScore, error) {
	return runJob(ctx, s, func(j *job) (*ReproducedScore, error) {
		opt, description, err := j.preparePosition(t)
		if err != nil {
			return nil, err
		}
		if len(opt.Expansions) == 0 {
			opt.Expansions = experiment.HeldOut()
		}
		opt.Progress = j.stage("scores and position task")
		var v experiment.Validation
		err = j.withBackend(positionEstimate(opt), func(b backend.Backend, _ []backend.Backend) (err error) {
			opt.Backend = b
			v, err = experiment.ValidateScore(ctx, opt, simulation)
			return err
		})
		if err != nil {
			return nil, err
		}
		scores := j.positionScores(v.Position)
		for i, r := range v.Heuristics {
			scores[i].Score = new(Number(r.Score()))
			if digits.Undefined(r.Score()) {
				j.warn(scores[i].Name + " has too many dimensions for a score, and is left out of the correlations")
			}
		}
		if v.Scored < 3 {
			j.warn("a rank correlation needs at least 3 expansions with a score")
		}
		return &ReproducedScore{
			Details: v, Expansions: scores, Data: description,
			RankCorrelation: Number(v.RMSE), RankCorrelationMedian: Number(v.MedianError),
		}, nil
	})
}

// Tables returns the scores and the errors for people to read.
func (r *ReproducedScore) Tables() []report.Table { return report.ScoreTables(r.Details, r.Data) }

// Page draws the errors against the score.
func (r *ReproducedScore) Page() (*report.Page, error) {
	return withTables(report.Score(r.Details), r.Tables()), nil
}

// SpeedTask is the SQFA paper's experiment, in which the speed of videos is estimated.
type SpeedTask struct {
	experiment.SpeedOptions
	// PhotoFiles names folders or files of photographs, in place of SpeedOptions.Photos.
	PhotoFiles []string
}

// PaperScores holds what Tables 1 and 2 of the SQFA paper print for a method, under the JSON keys of [Scores].
type PaperScores struct {
	Gaussian map[string]Number `json:"gaussian"`
	KNN      map[string]Number `json:"knn"`
}

// ReproducedSpeed is the result of [ReproduceSpeed].
type ReproducedSpeed struct {
	Comparison
	// Videos says what the videos were made of.
	Videos string `json:"videos"`
	// TimeRatio is how many times as long as SQFA the fit of AMA-Gauss took.
	TimeRatio Number `json:"time_ratio"`
}

// ReproduceSpeed computes Tables 1 and 2 of the SQFA paper on generated videos, and sets the paper's values beside them.
func ReproduceSpeed(ctx context.Context, t SpeedTask, s Settings) (*ReproducedSpeed, error) {
	return runJob(ctx, s, func(j *job) (*ReproducedSpeed, error) {
		opt, speeds := t.SpeedOptions, task.SpeedTask()
		entries := stimulusEntries(speeds, cmp.Or(opt.PerClass, task.DefaultPerClass), cmp.Or(opt.TestPerClass, task.DefaultTestPerClass))
		err := checkRoom(3 * entries)
		if err == nil && len(t.PhotoFiles) > 0 {
			opt.Photos, err = j.readPhotos(t.PhotoFiles)
		}
		if err != nil {
			return nil, err
		}
		opt.Progress = j.stage("comparing")
		columns := float64(speeds.Columns())
		estimate := Estimate{Operations: experiment.CompareOptions{Folds: 1}.Work(entries/columns, columns), Entries: entries}
		var c *experiment.Comparison
		err = j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
			j.progress("generating", 0)
			opt.Backend = b
			c, err = experiment.Speed(ctx, opt)
			return err
		})
		if err != nil {
			return nil, err
		}
		j.warn(c.Warnings...)
		r := &ReproducedSpeed{Comparison: *newComparison(c), Videos: "generated textures"}
		r.TimeRatio = Number(c.Seconds(baseline.AMA) / c.Seconds(baseline.SQFA))
		if opt.Photos != nil {
			r.Videos = "generated from photographs"
		}
		for i := range r.Methods {
			p := experiment.SpeedTables(r.Methods[i].Name)
			r.Methods[i].Paper = &PaperScores{
				Gaussian: map[string]Number{"nll": Number(p.NLL), "mse": Number(p.MSE), "mae": Number(p.MAE)},
				KNN:      map[string]Number{"accuracy": Number(p.KNNAccuracy), "mse": Number(p.KNNMSE), "mae": Number(p.KNNMAE)},
			}
		}
		return r, nil
	})
}

// Tables returns lento's values and the paper's for people to read.
func (r *ReproducedSpeed) Tables() []report.Table { return report.SpeedTables(r.Details, r.Videos) }

// Page draws lento's values beside the paper's.
func (r *ReproducedSpeed) Page() (*report.Page, error) {
	page, err := report.Speed(r.Details)
	return withTables(page, r.Tables()), err
}
