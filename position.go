package lento

import (
	"cmp"
	"fmt"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/option"
	"github.com/lento/lento/task"
)

// PictureFiles names the pictures from which the images of the position task are made. By default lento draws them.
type PictureFiles struct {
	// Faces is an array of pictures, or a folder with a picture or a folder for each person.
	Faces string
	// Backgrounds is an array or a folder of pictures.
	Backgrounds string
}

func (p PictureFiles) files() []string {
	faces, _ := dataset.SplitName(p.Faces)
	backgrounds, _ := dataset.SplitName(p.Backgrounds)
	return []string{faces, backgrounds}
}

// readPictures returns the pictures, and says in words what they show.
func (j *job) readPictures(files PictureFiles) (p task.Pictures, description string, err error) {
	faces, backgrounds := "drawn faces", "drawn backgrounds"
	if files.Faces != "" {
		if p.Faces, err = task.ReadFaces(j.ctx, files.Faces, j.stage("reading pictures")); err != nil {
			return p, "", option.Errorf("{faces}: %w", err)
		}
		faces = fmt.Sprintf("the faces of %d people in %s", len(p.Faces), files.Faces)
	}
	if files.Backgrounds != "" {
		if p.Backgrounds, err = task.ReadBackgrounds(j.ctx, files.Backgrounds, j.stage("reading pictures")); err != nil {
			return p, "", option.Errorf("{backgrounds}: %w", err)
		}
		backgrounds = "the backgrounds in " + files.Backgrounds
	}
	return p, faces + " before " + backgrounds, nil
}

// PositionTask is the SFA paper's experiment, in which a network learns where a face is.
type PositionTask struct {
	// PositionOptions gets its Pictures from the PictureFiles.
	experiment.PositionOptions
	PictureFiles
}

// preparePosition reads the task's pictures, and says in words what its results come from.
func (j *job) preparePosition(t PositionTask) (opt experiment.PositionOptions, description string, err error) {
	opt = t.PositionOptions
	opt.Images, opt.TestImages = cmp.Or(opt.Images, task.PositionTrain), cmp.Or(opt.TestImages, task.PositionTest)
	opt.Progress = j.stage("position task")
	opt.Pictures, description, err = j.readPictures(t.PictureFiles)
	description = fmt.Sprintf("%d training and %d test images of 32 x 32, of %s", opt.Images, opt.TestImages, description)
	if opt.Repeats > 1 {
		description += fmt.Sprintf("; medians of %d runs", opt.Repeats)
	}
	return opt, description, err
}

func positionEstimate(opt experiment.PositionOptions) Estimate {
	images := float64(opt.Images) + float64(opt.TestImages)
	return Estimate{Operations: opt.Work(), Entries: images * task.PositionSide * task.PositionSide}
}

// PositionMeasures says how a network does on the position task. [experiment.Measures] explains the fields.
type PositionMeasures struct {
	DeltaTrain  Number `json:"delta_train"`
	DeltaTest   Number `json:"delta_test"`
	RMSE        Number `json:"rmse"`
	MedianError Number `json:"median_error"`
}

func newPositionMeasures(m experiment.Measures) PositionMeasures {
	return PositionMeasures{Number(m.DeltaTrain), Number(m.DeltaTest), Number(m.RMSE), Number(m.MedianError)}
}

// PositionScores holds the measures of one expansion: the medians over its Runs, if there were several.
type PositionScores struct {
	Name string `json:"name"`
	PositionMeasures
	// Score is the heuristics' score, and is set by [ReproduceScore].
	Score *Number            `json:"score,omitempty"`
	Runs  []PositionMeasures `json:"runs,omitempty"`
	// Paper is set by [ReproducePosition].
	Paper *PositionMeasures `json:"paper,omitempty"`
}

// positionScores also passes on the results' warnings.
func (j *job) positionScores(results []experiment.PositionResult) (all []PositionScores) {
	for _, r := range results {
		s := PositionScores{Name: r.Expansion.Label(), PositionMeasures: newPositionMeasures(r.Measures)}
		if len(r.Runs) > 1 {
			for _, run := range r.Runs {
				s.Runs = append(s.Runs, newPositionMeasures(run))
			}
		}
		for _, warning := range r.Warnings {
			j.warn(s.Name + ": " + warning)
		}
		all = append(all, s)
	}
	return all
}
