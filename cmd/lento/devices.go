package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/device"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/base/hostmem"
)

func devicesCommand() *cli.Command {
	return &cli.Command{
		Name:        "devices",
		Usage:       "list the CPU and the GPUs, or say why there is no GPU",
		Description: "Example:\n  lento devices",
		Action:      action(runDevices),
	}
}

type deviceEntry struct {
	Kind     backend.Kind `json:"kind"`
	Name     string       `json:"name"`
	Detail   string       `json:"detail"`
	Memory   int64        `json:"memory"`
	Usable   bool         `json:"usable"`
	Emulated bool         `json:"emulated"`
}

func runDevices(r *run) (result, error) {
	if err := needArgs(r.Context, 0, 0); err != nil {
		return result{}, err
	}
	if _, err := r.open(0); err != nil {
		return result{}, err
	}
	host := cpu.New(cpu.Options{})
	r.cleanup = append(r.cleanup, host.Close)
	info := host.Info()
	entries := []deviceEntry{{info.Kind, info.Name, info.Detail, info.Memory, true, false}}
	cards, why := gpu.Devices()
	for _, card := range cards {
		detail := fmt.Sprintf("device %d, compute capability %d.%d", card.Index, card.Major, card.Minor)
		if !card.Supported() {
			detail += ", too old"
		}
		entries = append(entries, deviceEntry{backend.GPU, card.Name, detail, card.Memory, card.Supported(), card.Emulated})
	}
	keys := map[string]any{"devices": entries, "binding": gpu.Binding, "gpu_error": nil}
	if why != nil {
		keys["gpu_error"] = why.Error()
	}
	return result{keys, func(w io.Writer) {
		for _, e := range entries {
			line(w, "%s\t%s\t%s\t%s", e.Kind, e.Name, hostmem.Format(float64(e.Memory)), e.Detail)
		}
		if why != nil {
			line(w, "gpu\t%v", why)
		}
		line(w, "\nGPU binding: %s", gpu.Binding)
	}}, nil
}

// card is a GPU of --devices, and once it is closed how much it did.
type card struct {
	Index    int    `json:"index"`
	Name     string `json:"name"`
	Launches int64  `json:"launches"`
	Peak     int64  `json:"peak_bytes"`
}

func checkDevices(c *cli.Context) error {
	if !c.IsSet("devices") {
		return nil
	} else if device.Choice(c.String("backend")) == device.CPU {
		return usagef("--devices names GPUs, so it cannot go with --backend cpu")
	}
	return asUsage(device.List(c.String("devices")).Validate())
}

// openAll is open for work that can spread over the devices.
func (r *run) openAll(work float64) (b backend.Backend, extra []backend.Backend, err error) {
	switch {
	case !r.IsSet("devices"):
		b, err = r.open(work)
		return b, nil, err
	case r.IsSet("graph"):
		r.notes = append(r.notes, "the moments of a graph are gathered on one device")
		return r.openListed(1)
	}
	return r.openListed(math.MaxInt)
}

// openListed opens at most so many of the GPUs of --devices.
func (r *run) openListed(most int) (first backend.Backend, extra []backend.Backend, err error) {
	indices, err := device.List(r.String("devices")).Indices()
	if err != nil {
		return nil, nil, err
	}
	all, err := device.OpenGPUs(indices[:min(len(indices), most)]...)
	if err != nil {
		return nil, nil, err
	}
	r.used, r.cards = all[0].Info(), nil
	for i, b := range all {
		c := &card{Index: indices[i], Name: b.Info().Name}
		r.cards, r.cleanup = append(r.cards, c), append(r.cleanup, func() error {
			c.Launches, c.Peak = b.Usage().Launches, b.Usage().Peak
			return b.Close()
		})
	}
	return all[0], all[1:], nil
}

func (r *run) deviceNames() string {
	var names []string
	for _, c := range r.cards {
		names = append(names, fmt.Sprintf("%s (device %d)", c.Name, c.Index))
	}
	return cmp.Or(strings.Join(names, ", "), r.used.Name)
}
