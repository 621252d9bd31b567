package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/task"
)

func generatePositionCommand() *cli.Command {
	return &cli.Command{
		Name:      "position",
		Usage:     "images of 32 x 32 in which a face moves from left to right",
		ArgsUsage: "-o FILE.npz",
		Description: "Writes X and y, the face's distance right of the middle in pixels, and X_test and y_test, which show\n" +
			"other people.\n\nExample:\n  lento generate position --faces portraits/ --backgrounds scenes/ -o position.npz",
		Flags:  append(append(pictureFlags(), outputFlag("write the data to `FILE.npz`")), imageCountFlags()...),
		Action: action(runGeneratePosition),
	}
}

func pictureFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "faces", DefaultText: "drawn ones",
			Usage: "take faces from `DATA`: an array of pictures, or a folder with a picture or a folder for each person"},
		&cli.StringFlag{Name: "backgrounds", DefaultText: "drawn ones",
			Usage: "take backgrounds from `DATA`: an array or a folder of pictures"},
	}
}

func imageCountFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "images", Value: task.PositionTrain, Usage: "make `N` training images"},
		&cli.IntFlag{Name: "test-images", Value: task.PositionTest, Usage: "make `N` test images"},
	}
}

// readPictures reads what pictureFlags name, and says what that is.
func (r *run) readPictures() (p task.Pictures, source string, err error) {
	progress := func(done float64) { r.progress.set("reading pictures", done) }
	faces, backgrounds := "drawn faces", "drawn backgrounds"
	if name := r.String("faces"); r.IsSet("faces") {
		if p.Faces, err = task.ReadFaces(r.Context.Context, name, progress); err != nil {
			return p, "", fmt.Errorf("--faces: %w", err)
		}
		faces = fmt.Sprintf("the faces of %d people in %s", len(p.Faces), name)
	}
	if name := r.String("backgrounds"); r.IsSet("backgrounds") {
		if p.Backgrounds, err = task.ReadBackgrounds(r.Context.Context, name, progress); err != nil {
			return p, "", fmt.Errorf("--backgrounds: %w", err)
		}
		backgrounds = "the backgrounds in " + name
	}
	return p, faces + " before " + backgrounds, nil
}

// checkOutputOfPictures is checkOutput for the inputs of pictureFlags.
func (r *run) checkOutputOfPictures() error {
	if err := r.needOutput(); err != nil {
		return err
	}
	var inputs []string
	for _, name := range []string{r.String("faces"), r.String("backgrounds")} {
		inputs = append(inputs, name, name[:max(0, strings.LastIndexByte(name, ':'))]) // FILE.npz:NAME
	}
	return r.checkOutput(inputs)
}

func runGeneratePosition(r *run) (result, error) {
	if err := cmp.Or(atLeast(r.Context, 2, "images", "test-images"), r.checkOutputOfPictures()); err != nil {
		return result{}, err
	}
	const side = task.PositionSide
	entries := (float64(r.Int("images")) + float64(r.Int("test-images"))) * side * side
	return generate(r, entries, func(w *npz.Writer) (train *mat.Dense, err error) {
		pictures, source, err := r.readPictures()
		if err != nil {
			return nil, err
		}
		r.notes = append(r.notes, "the images show "+source)
		for i, suffix := range []string{"", "_test"} {
			r.progress.set("generating", float64(i)/2)
			n := r.Int([]string{"images", "test-images"}[i])
			x, y, err := pictures.Position(r.Context.Context, n, i > 0, r.Uint64("seed"))
			if err != nil {
				return nil, err
			}
			err = cmp.Or(w.Floats("X"+suffix, []int{n, side, side}, x.RawMatrix().Data), w.Floats("y"+suffix, []int{n}, y))
			if err != nil {
				return nil, err
			}
			train = cmp.Or(train, x)
		}
		return train, nil
	})
}
