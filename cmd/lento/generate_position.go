package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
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

// readPictureFlags reads pictureFlags.
func readPictureFlags(r *run, files *lento.PictureFiles) error {
	files.Faces, files.Backgrounds = r.String("faces"), r.String("backgrounds")
	return r.notEmpty("faces", "backgrounds")
}

func runGeneratePosition(r *run) (result, error) {
	g := lento.PositionImages{Images: r.Int("images"), TestImages: r.Int("test-images"), Seed: r.Uint64("seed")}
	if err := cmp.Or(r.atLeast(2, "images", "test-images"), readPictureFlags(r, &g.PictureFiles), r.needArgs(0, 0)); err != nil {
		return result{}, err
	}
	return r.generate(g)
}
