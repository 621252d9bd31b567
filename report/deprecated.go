package report

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
)

// Options configures the report of a model. The zero value shows what the model itself holds.
//
// Deprecated: it serves only functions that both compute and draw. Use lento.Report, or [inspect.Options].
type Options struct {
	// Data holds rows to show the model on. Labels, if it has them, are used. It is read several times.
	Data dataset.Source
	// Picture says how to draw a row. Its default Shape is the one that the model records.
	Picture
	// Onset is the row of the Data at which a fault is known to begin. It serves a monitor.
	Onset int
	// Backend computes the features. The default is the CPU.
	Backend backend.Backend
}

func (o Options) inspecting() inspect.Options {
	return inspect.Options{Data: o.Data, Shape: o.Shape, Onset: o.Onset, Backend: o.Backend}
}

// SFA is [inspect.SFA] and then [DrawSFA].
//
// Deprecated: it both computes and draws. Use lento.Report, or those two.
func SFA(ctx context.Context, m *sfa.Model, opt Options) (*Page, error) {
	found, err := inspect.SFA(ctx, m, opt.inspecting())
	if err != nil {
		return nil, err
	}
	return DrawSFA(m, found, opt.Picture)
}

// Network is [inspect.Network] and then [DrawNetwork].
//
// Deprecated: it both computes and draws. Use lento.Report, or those two.
func Network(ctx context.Context, m *hierarchy.Model, opt Options) (*Page, error) {
	found, err := inspect.Network(ctx, m, opt.inspecting())
	if err != nil {
		return nil, err
	}
	return DrawNetwork(m, found, opt.Picture)
}

// SQFA is [inspect.SQFA] and then [DrawSQFA].
//
// Deprecated: it both computes and draws. Use lento.Report, or those two.
func SQFA(ctx context.Context, m *sqfa.Model, opt Options) (*Page, error) {
	found, err := inspect.SQFA(ctx, m, opt.inspecting())
	if err != nil {
		return nil, err
	}
	return DrawSQFA(m, found, opt.Picture)
}

// Monitor is [inspect.Monitor] and then [DrawMonitor].
//
// Deprecated: it both computes and draws. Use lento.Report, or those two.
func Monitor(ctx context.Context, m *monitor.Model, opt Options) (*Page, error) {
	found, err := inspect.Monitor(ctx, m, opt.inspecting())
	if err != nil {
		return nil, err
	}
	return DrawMonitor(m, found, opt.Picture)
}
