package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/task"
)

func generateSpeedCommand() *cli.Command {
	return visionCommand(task.SpeedTask(), "speed", "videos of 15 frames of 30 pixels that drift at one of 41 speeds",
		"the speed in degrees a second")
}

func generateDisparityCommand() *cli.Command {
	return visionCommand(task.DisparityTask(), "disparity", "26 pixels for each of two eyes, at one of 19 disparities",
		"the disparity in minutes of arc")
}

func generateMotion3DCommand() *cli.Command {
	return visionCommand(task.Motion3DTask(), "motion3d", "a video for each eye, drifting opposite ways at one of 21 speeds",
		"the left eye's speed in degrees a second")
}

func visionCommand(v task.Vision, name, usage, label string) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: "-o FILE.npz",
		Description: fmt.Sprintf("Writes X and y, %s, and X_test and y_test. The stimuli are generated\n"+
			"textures or, with --photos, strips of photographs; the paper's own are not available.\n\n"+
			"Example:\n  lento generate %s -o %[2]s.npz", label, name),
		Flags:  append([]cli.Flag{outputFlag("write the data to `FILE.npz`")}, stimulusFlags()...),
		Action: action(func(r *run) (result, error) { return runGenerateVision(r, v) }),
	}
}

func stimulusFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "per-class", Value: task.DefaultPerClass, Usage: "make `N` training stimuli of each class"},
		&cli.IntFlag{Name: "test-per-class", Value: task.DefaultTestPerClass, Usage: "make `N` test stimuli of each class"},
		&cli.StringSliceFlag{Name: "photos", Usage: "cut the stimuli from `PHOTOS`: a folder, or PNG or JPEG files"},
	}
}

// stimulusEntries returns the size of the data that the flags ask for.
func stimulusEntries(r *run, v task.Vision) float64 {
	return (float64(r.Int("per-class")) + float64(r.Int("test-per-class"))) * float64(v.Classes()*v.Columns())
}

func runGenerateVision(r *run, v task.Vision) (result, error) {
	if err := cmp.Or(atLeast(r.Context, 1, "per-class"), atLeast(r.Context, 0, "test-per-class")); err != nil {
		return result{}, err
	}
	return generate(r, stimulusEntries(r, v), func(w *npz.Writer) (train *mat.Dense, err error) {
		photos, files, err := r.readPhotos()
		if err := cmp.Or(err, r.checkOutput(files)); err != nil {
			return nil, err
		}
		for _, set := range []struct{ suffix, flag string }{{"", "per-class"}, {"_test", "test-per-class"}} {
			opt := task.Stimuli{PerClass: r.Int(set.flag), Seed: r.Uint64("seed"), Test: set.suffix != "", Photos: photos}
			if opt.PerClass == 0 {
				continue
			}
			x, y, err := v.Generate(r.Context.Context, opt)
			if err != nil {
				return nil, err
			}
			if err := cmp.Or(writeMatrix(w, "X"+set.suffix, x), w.Floats("y"+set.suffix, []int{len(y)}, y)); err != nil {
				return nil, err
			}
			train = cmp.Or(train, x)
		}
		return train, nil
	})
}

// onlyPhotos refuses arguments, unless they can be the rest of a pattern after --photos.
func onlyPhotos(r *run) error {
	if r.IsSet("photos") {
		return nil
	}
	return needArgs(r.Context, 0, 0)
}

// readPhotos returns what --photos names, or nil without it. Each file is opened alone, so their sizes may differ.
func (r *run) readPhotos() (photos *task.Photos, files []string, err error) {
	if !r.IsSet("photos") {
		return nil, nil, nil
	}
	photos = new(task.Photos)
	for _, name := range slices.Concat(r.StringSlice("photos"), r.Args().Slice()) {
		for _, picture := range picturesIn(name) {
			set, err := dataset.Open(r.Context.Context, []string{picture}, dataset.Options{})
			if err != nil {
				return nil, nil, fmt.Errorf("--photos: %w", err)
			}
			if err := cmp.Or(r.addPhotos(photos, set), set.Close()); err != nil {
				return nil, nil, fmt.Errorf("--photos: %s: %w", picture, err)
			}
			files = append(files, set.Files()...)
		}
	}
	return photos, files, nil
}

// picturesIn returns the pictures of a folder. Any other name is left for the reader to open or to explain.
func picturesIn(name string) (paths []string) {
	entries, _ := os.ReadDir(name)
	for _, entry := range entries {
		ending := strings.ToLower(filepath.Ext(entry.Name()))
		if entry.Name()[0] != '.' && !entry.IsDir() && slices.Contains([]string{".png", ".jpg", ".jpeg"}, ending) {
			paths = append(paths, filepath.Join(name, entry.Name()))
		}
	}
	if paths == nil {
		return []string{name}
	}
	return paths
}

func (r *run) addPhotos(photos *task.Photos, set *dataset.Set) error {
	shape := set.Layout().Shape
	if len(shape) != 2 {
		return errors.New("it is neither a picture nor an array of pictures x height x width")
	}
	if err := roomFor(3 * float64(set.Rows()) * float64(set.Columns())); err != nil {
		return err
	}
	return set.Scan(r.Context.Context, func(b dataset.Block) error {
		if b.Missing {
			return errors.New("a picture lacks a value")
		}
		for grey := range slices.Chunk(b.Data, set.Columns()) {
			if err := photos.Add(mat.NewDense(shape[0], shape[1], slices.Clone(grey))); err != nil {
				return err
			}
		}
		return nil
	})
}
