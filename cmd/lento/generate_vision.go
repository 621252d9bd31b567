package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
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

func runGenerateVision(r *run, v task.Vision) (result, error) {
	photos, err := r.photos()
	if err := cmp.Or(r.atLeast(1, "per-class"), r.atLeast(0, "test-per-class"), err); err != nil {
		return result{}, err
	}
	return r.generate(lento.Stimuli{
		Task: v, PerClass: r.Int("per-class"), TestPerClass: new(r.Int("test-per-class")), PhotoFiles: photos, Seed: r.Uint64("seed"),
	})
}

// photos returns what --photos names. The arguments belong to it, since a shell puts the rest of a pattern there.
func (r *run) photos() ([]string, error) {
	if !r.IsSet("photos") {
		return nil, r.needArgs(0, 0)
	}
	return slices.Concat(r.StringSlice("photos"), r.Args().Slice()), nil
}
