package lento

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/option"
	"github.com/lento/lento/task"
)

// Generator is a data set with its options: [Cosines], [Stimuli] or [PositionImages] from the papers, or [Rhythms],
// [Torsions] or [Plant] from the manual's guides.
type Generator interface {
	// generate writes the file, and returns the training rows.
	generate(j *job) (*mat.Dense, error)
}

// Generated is the result of [Generate]. Its size is that of the training data.
type Generated struct {
	Size
	Outcome
}

// Generate writes a data set to the output of the settings: a .npz archive, or for a table a .csv or .npy file. Package task
// gives the same in memory.
func Generate(ctx context.Context, g Generator, s Settings) (*Generated, error) {
	return runJob(ctx, s, func(j *job) (*Generated, error) {
		if err := j.needOutput(); err != nil {
			return nil, err
		}
		j.progress("generating", 0)
		x, err := g.generate(j)
		if err != nil {
			return nil, err
		}
		rows, columns := x.Dims()
		return &Generated{Size: Size{Rows: rows, Columns: columns}}, nil
	})
}

// DefaultSigma is the default of [Cosines.Sigma].
const DefaultSigma = 0.5

// Cosines is noisy cosines of rising frequency: X, and X_test with fresh noise.
type Cosines struct {
	// Samples and Dim count the rows and the columns. The defaults are those of package heuristics.
	Samples, Dim int
	// Sigma is the deviation of the noise.
	Sigma *float64
	Seed  uint64
}

func (c Cosines) generate(j *job) (x *mat.Dense, err error) {
	rows, columns := cmp.Or(c.Samples, heuristics.DefaultSamples), cmp.Or(c.Dim, heuristics.DefaultDim)
	sigma := *cmp.Or(c.Sigma, new(DefaultSigma))
	if rows < 2 || columns < 1 {
		return nil, option.Invalidf("{samples} must be at least 2, and {dim} at least 1")
	}
	if !(sigma >= 0 && sigma < math.Sqrt(math.MaxFloat64)) {
		return nil, option.Invalidf("{sigma} must be finite and not negative")
	}
	err = j.writeArchive(3*float64(rows)*float64(columns), func(w *npz.Writer) error {
		clean := task.Harmonics(rows, columns)
		x = task.Noisy(clean, sigma, c.Seed, 0)
		return cmp.Or(writeMatrix(w, "X", x), writeMatrix(w, "X_test", task.Noisy(clean, sigma, c.Seed, 1)))
	})
	return x, err
}

// Stimuli is the stimuli of one of the SQFA paper's tasks: X and y, and X_test and y_test.
type Stimuli struct {
	// Task is such as task.SpeedTask().
	Task task.Vision
	// PerClass and TestPerClass count the stimuli of each class. The defaults are those of package task. There may be no
	// test stimuli.
	PerClass     int
	TestPerClass *int
	// PhotoFiles names folders or files of photographs, which take the place of generated textures.
	PhotoFiles []string
	Seed       uint64
}

func stimulusEntries(v task.Vision, perClass, testPerClass int) float64 {
	return (float64(perClass) + float64(testPerClass)) * float64(v.Classes()*v.Columns())
}

func (s Stimuli) generate(j *job) (train *mat.Dense, err error) {
	perClass, testPerClass := cmp.Or(s.PerClass, task.DefaultPerClass), *cmp.Or(s.TestPerClass, new(task.DefaultTestPerClass))
	if perClass < 0 || testPerClass < 0 {
		return nil, option.Invalidf("{per-class} and {test-per-class} cannot be negative")
	}
	if s.Task.Classes() == 0 {
		return nil, option.Invalidf("the stimuli need a task, such as task.SpeedTask()")
	}
	err = j.writeArchive(stimulusEntries(s.Task, perClass, testPerClass), func(w *npz.Writer) error {
		photos, err := j.readPhotos(s.PhotoFiles)
		if err != nil {
			return err
		}
		write := func(suffix string, perClass int) (*mat.Dense, error) {
			x, y, err := s.Task.Generate(j.ctx, task.Stimuli{PerClass: perClass, Seed: s.Seed, Test: suffix != "", Photos: photos})
			if err != nil {
				return nil, err
			}
			return x, cmp.Or(writeMatrix(w, "X"+suffix, x), w.Floats("y"+suffix, []int{len(y)}, y))
		}
		train, err = write("", perClass)
		if err == nil && testPerClass > 0 {
			_, err = write("_test", testPerClass)
		}
		return err
	})
	return train, err
}

// PositionImages is images of 32 x 32 in which a face moves from left to right: X and y, and X_test and y_test, which show
// other people.
type PositionImages struct {
	PictureFiles
	// Images and TestImages default to task.PositionTrain and task.PositionTest.
	Images, TestImages int
	Seed               uint64
}

func (p PositionImages) generate(j *job) (train *mat.Dense, err error) {
	const side = task.PositionSide
	images, testImages := cmp.Or(p.Images, task.PositionTrain), cmp.Or(p.TestImages, task.PositionTest)
	if images < 2 || testImages < 2 {
		return nil, option.Invalidf("{images} and {test-images} must be at least 2")
	}
	if err := j.checkOutput(p.files()...); err != nil {
		return nil, err
	}
	err = j.writeArchive((float64(images)+float64(testImages))*side*side, func(w *npz.Writer) error {
		pictures, description, err := j.readPictures(p.PictureFiles)
		if err != nil {
			return err
		}
		j.note("the images show " + description)
		write := func(suffix string, n int, done float64) (*mat.Dense, error) {
			j.progress("generating", done)
			x, y, err := pictures.Position(j.ctx, n, suffix != "", p.Seed)
			if err != nil {
				return nil, err
			}
			return x, cmp.Or(w.Floats("X"+suffix, []int{n, side, side}, x.RawMatrix().Data), w.Floats("y"+suffix, []int{n}, y))
		}
		if train, err = write("", images, 0); err != nil {
			return err
		}
		_, err = write("_test", testImages, 0.5)
		return err
	})
	return train, err
}
