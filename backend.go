package lento

import (
	"cmp"
	"context"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/device"
)

// Estimate describes a job, for the choice of its backend.
type Estimate struct {
	// Operations counts the floating-point operations that a GPU could take over.
	Operations float64
	// Entries counts the values that the job reads from its input: rows times columns, for each reading.
	Entries float64
	// Order is that of the job's largest square matrices, if it is known. It tells the least memory that the job needs.
	Order int
	// Spreads is set if the work can be shared among several devices.
	Spreads bool
	// Once is set if the work cannot be started again, because it answers a live stream. It then gets a GPU only if the
	// settings ask for one.
	Once bool
}

// Hardware says where a job was computed. On the CPU only Backend is set.
type Hardware struct {
	Backend backend.Kind `json:"backend"`
	// Device names the first GPU, and Emulated says whether that was the emulator.
	Device   string `json:"device,omitempty"`
	Emulated *bool  `json:"emulated,omitempty"`
	// Products is "int8" if any product was formed on int8 tensor cores, and otherwise "float64".
	Products string `json:"products,omitempty"`
	// DevicesUsed describes the GPUs that were opened for [Settings.Devices].
	DevicesUsed []DeviceUse `json:"devices_used,omitempty"`
}

// DeviceUse says how much one GPU did.
type DeviceUse struct {
	Index     int    `json:"index"`
	Name      string `json:"name"`
	Launches  int64  `json:"launches"`
	PeakBytes int64  `json:"peak_bytes"`
}

// Compute runs a program's own work on the backend that a job of this size would get, and closes the backend afterwards.
// extra holds the other devices, if the estimate allows several. work must be safe to run again after it has failed.
func Compute(ctx context.Context, estimate Estimate, work func(b backend.Backend, extra []backend.Backend) error, s Settings) (
	*Outcome, error,
) {
	return runJob(ctx, s, func(j *job) (*Outcome, error) { return new(Outcome), j.withBackend(estimate, work) })
}

// withBackend is the only way in which a job gets a backend. It chooses one, runs work on it, closes it, and records the
// hardware in the job's outcome. If it chose a GPU by itself, and the work fails because of that card, it runs the work
// again on the CPU.
//
// work must be safe to run again after it has failed: it creates its own outputs, overwrites its results, and leaves
// warnings to its caller. The data adds its own notes and warnings once, whichever run first reads it to the end.
func (j *job) withBackend(estimate Estimate, work func(b backend.Backend, extra []backend.Backend) error) error {
	opt := device.Options{Backend: j.Backend, Work: estimate.Operations, Entries: estimate.Entries, Order: estimate.Order}
	if j.Devices != "" {
		opt.Backend = device.GPU
	} else if estimate.Once && opt.Backend != device.GPU {
		opt.Backend = device.CPU
	}
	info, err := j.runOn(opt, estimate, work)
	if opt.Backend == device.GPU {
		return device.Explain(err, info)
	}
	if warning := device.Fallback(err, info); warning != "" {
		j.warn(warning)
		_, err = j.runOn(device.Options{Backend: device.CPU}, estimate, work)
	}
	return err
}

// runOn makes one attempt at the work. It also describes the first backend, if it could be opened.
func (j *job) runOn(opt device.Options, estimate Estimate, work func(backend.Backend, []backend.Backend) error) (backend.Info, error) {
	if j.firstSet != nil && !estimate.Once && opt.MayTakeGPU() {
		defer j.firstSet.ReadAhead(j.ctx)()
	}
	all, indices, err := j.openBackends(opt, estimate.Spreads)
	if err != nil {
		return backend.Info{}, err
	}
	err = work(all[0], all[1:])
	j.Hardware = describeHardware(all, indices)
	for _, b := range all {
		err = cmp.Or(err, b.Close())
	}
	return all[0].Info(), err
}

// openBackends returns at least one backend. The indices are those of the GPUs, if the settings list them.
func (j *job) openBackends(opt device.Options, spreads bool) (all []backend.Backend, indices []int, err error) {
	if j.Devices == "" {
		b, warning, err := device.Open(opt)
		if warning != "" {
			j.warn(warning)
		}
		return []backend.Backend{b}, nil, err
	}
	if indices, err = j.Devices.Indices(); err != nil {
		return nil, nil, err
	}
	if !spreads {
		indices = indices[:1]
	}
	all, err = device.OpenGPUs(indices...)
	return all, indices, err
}

func describeHardware(all []backend.Backend, indices []int) Hardware {
	first := all[0].Info()
	h := Hardware{Backend: first.Kind}
	if first.Kind == backend.GPU {
		h.Device, h.Emulated = first.Name, &first.Emulated
		h.Products = "float64"
		if slices.ContainsFunc(all, func(b backend.Backend) bool { return b.Usage().Int8Products > 0 }) {
			h.Products = "int8"
		}
	}
	for i, index := range indices {
		usage := all[i].Usage()
		h.DevicesUsed = append(h.DevicesUsed, DeviceUse{index, all[i].Info().Name, usage.Launches, usage.Peak})
	}
	return h
}

// OnHost is [Compute] for work that gives a GPU nothing to do. It fails if the settings ask for a GPU that is not there,
// and warns if they ask for one that is.
func OnHost(ctx context.Context, s Settings) (*Outcome, error) {
	return runJob(ctx, s, func(j *job) (*Outcome, error) { return new(Outcome), j.onHost() })
}

func (j *job) onHost() error {
	err := j.withBackend(Estimate{}, func(backend.Backend, []backend.Backend) error { return nil })
	if j.Hardware.Backend == backend.GPU {
		j.Hardware = Hardware{Backend: backend.CPU}
		j.warn("this command runs on the CPU whatever the backend")
	}
	return err
}
