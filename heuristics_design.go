package lento

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
)

// DesignOptions configures [DesignExpansion].
type DesignOptions struct {
	heuristics.DesignOptions
	// Position is the task on which the design is judged, unless NoPosition is set. Its expansions are not used.
	Position   PositionTask
	NoPosition bool
}

// Design is the result of [DesignExpansion].
type Design struct {
	// Details holds the designed expansion itself.
	Details heuristics.Result `json:"-"`
	Best    ExpansionScores   `json:"best"`
	Rule    string            `json:"rule"`
	// Position holds the design's results on the position task and then those of qexp/q2. Data describes the images.
	Position []PositionScores `json:"position,omitempty"`
	Data     string           `json:"data,omitempty"`
	Outcome

	position []experiment.PositionResult
}

// DesignExpansion chooses a few functions of a polynomial expansion, by a rule that applies at any input size, and judges
// them on the position task. The output of the settings gets the design, which any job takes as the expansion @FILE.
func DesignExpansion(ctx context.Context, opt DesignOptions, s Settings) (*Design, error) {
	return runJob(ctx, s, func(j *job) (*Design, error) {
		if opt.NoPosition && opt.Position.PictureFiles != (PictureFiles{}) {
			return nil, option.Invalidf("{faces} and {backgrounds} are for the position task, which {no-position} skips")
		}
		if err := cmp.Or(invalid(opt.Validate()), j.checkOutput(opt.Position.files()...)); err != nil {
			return nil, err
		}
		position, description, err := j.preparePosition(opt.Position)
		if err != nil {
			return nil, err
		}
		result, err := j.design(opt, position)
		if err != nil {
			return nil, err
		}
		result.Best, result.Rule = newExpansionScores(result.Details), result.Details.Expansion.String()
		if j.Output != "" {
			result.Best.Name = "@" + j.Output
		}
		if !opt.NoPosition {
			j.warnIfBehind(result.position[0], result.position[1])
			result.Position, result.Data = j.positionScores(result.position), description
			result.Position[0].Name = result.Best.Name
		}
		text, err := result.Details.Expansion.DesignFile()
		if err != nil {
			return nil, err
		}
		return result, j.commit(func(path string) error { return safefile.WriteFile(path, text) })
	})
}

// design runs the search, and then the position task for its result and for the best of the paper's expansions.
func (j *job) design(opt DesignOptions, position experiment.PositionOptions) (*Design, error) {
	rival, err := expansion.Parse("qexp/q2")
	if err != nil {
		return nil, err
	}
	opt.Progress = j.stage("scoring the design")
	size := float64(cmp.Or(opt.Size, heuristics.DefaultSize))
	estimate := Estimate{Entries: simulatedEntries(opt.Options)}
	estimate.Operations = 3 * estimate.Entries * size * size * float64(cmp.Or(opt.Dim, heuristics.DefaultDim))
	if !opt.NoPosition {
		estimate.Operations += position.Work() // about as much as these two networks
	}
	result := new(Design)
	return result, j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
		opt.Backend, position.Backend = b, b
		result.Details, err = heuristics.Design(j.ctx, opt.DesignOptions)
		if err != nil || opt.NoPosition {
			return err
		}
		position.Expansions = []expansion.Expansion{result.Details.Expansion, rival}
		result.position, err = experiment.Position(j.ctx, position)
		return err
	})
}

func (j *job) warnIfBehind(design, rival experiment.PositionResult) {
	const tolerated = 1.25 // well above the median error's spread over seeds
	if design.MedianError > tolerated*rival.MedianError {
		j.warn(fmt.Sprintf("on the position task the design's median error is %.2f pixels, and that of %s only %.2f; "+
			"a larger --size may close the gap", design.MedianError, rival.Expansion, rival.MedianError))
	}
}

// Tables returns the design's scores for people to read.
func (d *Design) Tables() []report.Table {
	return report.DesignTables(d.Best.Name, d.Details, d.position, d.Data)
}

// Page draws the design beside the paper's expansions.
func (d *Design) Page() (*report.Page, error) {
	return withTables(report.Design(d.Best.Name, d.Details, d.position), d.Tables()), nil
}
