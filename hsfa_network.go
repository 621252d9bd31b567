package lento

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/hierarchy"
)

// NetworkPlan is the result of [PlanNetwork].
type NetworkPlan struct {
	Input   hierarchy.Shape   `json:"input"`
	Network hierarchy.Network `json:"network"`
	Layers  []hierarchy.Size  `json:"layers"`
	Outcome
}

// PlanNetwork returns the network that a fit would train on frames with these axes, and the size of each layer.
func PlanNetwork(ctx context.Context, axes []int, method HSFA, s Settings) (*NetworkPlan, error) {
	return runJob(ctx, s, func(j *job) (*NetworkPlan, error) {
		if err := cmp.Or(method.Validate(), j.onHost()); err != nil {
			return nil, err
		}
		opt, err := method.optionsFor(j, dataset.Layout{Shape: axes})
		if err != nil {
			return nil, err
		}
		sizes, err := opt.Network.Sizes(opt.Shape)
		return &NetworkPlan{Input: opt.Shape, Network: opt.Network, Layers: sizes}, err
	})
}

// optionsFor returns the options with their Shape and their Network, for frames of this layout.
func (o HSFA) optionsFor(j *job, frames dataset.Layout) (opt hierarchy.Options, err error) {
	opt = o.Options
	if err := safefile.Distinct(j.Output, []string{o.NetworkName}); err != nil {
		return opt, option.Invalid(err)
	}
	if opt.Shape == (hierarchy.Shape{}) || o.Channels != "" {
		if opt.Shape, err = hierarchy.ShapeOfLayout(frames, o.Channels); err != nil {
			return opt, err
		}
	}
	if opt.Network == nil || o.NetworkName != "" {
		if opt.Network, err = readNetwork(cmp.Or(o.NetworkName, "auto"), opt.Shape); err != nil {
			return opt, err
		}
	}
	opt.Network, err = o.adjust(slices.Clone(opt.Network))
	return opt, err
}

// adjust applies the options that change a network.
func (o HSFA) adjust(n hierarchy.Network) (hierarchy.Network, error) {
	if o.Expansion != nil {
		if !slices.ContainsFunc(n, func(l hierarchy.Layer) bool { return l.Outputs > 0 }) {
			return nil, option.Invalidf("{expansion} has no place in this network, whose layers only reduce; give one of them outputs")
		}
		n = n.WithExpansion(*o.Expansion)
	}
	if o.Features > 0 {
		n = n.WithFeatures(o.Features)
	}
	for i := range n {
		if o.Clip != nil {
			n[i].Clip = *o.Clip
		}
		if o.Noise != nil && n[i].Outputs > 0 {
			n[i].Noise = *o.Noise
		}
		if o.Shared != nil {
			n[i].Shared = *o.Shared
		}
	}
	return n, invalid(n.Validate())
}

// readNetwork returns the preset of this name or, if there is none, the network in the file.
func readNetwork(name string, shape hierarchy.Shape) (hierarchy.Network, error) {
	const maxBytes = 1 << 20
	n, errPreset := hierarchy.Preset(name, shape)
	if errPreset == nil {
		return n, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, option.Invalidf("%w, and no file has that name", errPreset)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err == nil {
		n, err = hierarchy.Parse(string(text), filepath.Dir(name))
	}
	if err != nil {
		return nil, fmt.Errorf("the network %s: %w", name, err)
	}
	return n, nil
}
