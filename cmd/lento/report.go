package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "show a model in pictures, on one page that needs no network",
		ArgsUsage: "MODEL [DATA...] -o FILE.html",
		Description: "With DATA the page also shows the model at work: traces, test deltas, the confusion matrix or control charts.\n" +
			"Labels are by default found as the model's were. Each figure's name stands beside its heading.\n\n" +
			"Examples:\n  lento report filters.npz speed.npz:X_test --labels y_test --shape 15x30 -o report.html\n" +
			"  lento report filters.npz --figure classes -o classes.pdf\n  lento report slow.npz --figures paper --format png",
		Flags: withDataFlags(append(figureFlags(),
			outputFlag("write the page to `FILE`, or one figure if it ends in .svg, .png or .pdf"),
			&cli.StringFlag{Name: "shape-names", DefaultText: "row,column",
				Usage: "label the axes of pictures `DOWN,ACROSS`: time,space"},
			&cli.IntFlag{Name: "onset", DefaultText: "none", Usage: "mark a monitor's fault that begins at `ROW`"},
		)...),
		Action: action(runReport),
	}
}

// reporter makes the page of the model in a file.
type reporter func(ctx context.Context, path string, opt report.Options) (*report.Page, error)

// reporters has one for each kind of model.
var reporters = map[string]reporter{
	sfa.Kind:       newReporter(sfa.Load, report.SFA),
	hierarchy.Kind: newReporter(hierarchy.Load, report.Network),
	sqfa.Kind:      newReporter(sqfa.Load, report.SQFA),
	monitor.Kind:   newReporter(monitor.Load, report.Monitor),
}

func newReporter[M any](
	load func(string) (M, error), show func(context.Context, M, report.Options) (*report.Page, error),
) reporter {
	return func(ctx context.Context, path string, opt report.Options) (*report.Page, error) {
		m, err := load(path)
		if err != nil {
			return nil, err
		}
		return show(ctx, m, opt)
	}
}

func runReport(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 1, -1), atLeast(r.Context, 1, "onset")); err != nil {
		return result{}, err
	}
	if !r.IsSet("figures") {
		if err := r.needOutput(); err != nil {
			return result{}, err
		}
	}
	out, path := r.pictures("output"), r.Args().First()
	if err := out.check(); err != nil {
		return result{}, err
	}
	m, err := loadModel(path)
	if err != nil {
		return result{}, err
	}
	opt, err := reportOptions(r, m)
	if err != nil {
		return result{}, err
	}
	page, err := reporters[m.meta.Kind](r.Context.Context, path, opt)
	if err := cmp.Or(err, r.release(), r.Err()); err != nil {
		return result{}, err
	}
	facts := []report.Fact{{Name: "Model", Value: fmt.Sprintf("%s, written by lento %s", path, m.meta.Lento)}}
	if opt.Data != nil {
		facts = append(facts, report.Fact{Name: "Data", Value: r.withFlags(r.Args().Tail(), withDataFlags())})
	}
	page.Facts = slices.Concat(facts, page.Facts)
	for _, warning := range page.Warnings {
		if !slices.Contains(r.warnings, warning) {
			r.warn(warning)
		}
	}
	files, err := out.write(page)
	if err != nil {
		return result{}, err
	}
	names := figureNames(page)
	return result{map[string]any{"kind": m.meta.Kind, "figures": names, "files": files}, func(w io.Writer) {
		if r.String("output") != "/dev/stdout" {
			line(w, "figures\t%s\nwrote\t%s", strings.Join(names, ", "), strings.Join(files, "\n\t"))
		}
	}}, nil
}

// reportOptions opens the data, if there is any, and the backend.
func reportOptions(r *run, m loaded) (opt report.Options, err error) {
	opt.Onset, opt.Picture = r.Int("onset"), r.picture()
	if r.IsSet("onset") && (m.meta.Kind != monitor.Kind || r.NArg() == 1) {
		return opt, usagef("--onset is for a monitor with DATA")
	} else if r.IsSet("shape-names") && (opt.Down == "" || opt.Across == "") {
		return opt, usagef("--shape-names takes two names, such as time,space, not %q", r.String("shape-names"))
	}
	if opt.Shape, err = shapeOf(r.Context, m.features.Inputs()); err != nil {
		return opt, err
	}
	work := 0.0
	if names := r.Args().Tail(); len(names) == 0 {
		for _, flag := range withDataFlags() {
			if name := flag.Names()[0]; r.IsSet(name) && name != "shape" {
				return opt, usagef("--%s needs DATA: the usage is '%s %s'", name, r.Command.HelpName, r.Command.ArgsUsage)
			}
		}
	} else {
		d, err := r.openData(names, dataset.Options{Like: m.data, NeedLabels: m.decoder != nil})
		if errors.Is(err, dataset.ErrNoLabels) && !r.IsSet("labels") && !slices.Contains(names, "-") {
			d, err = r.openData(names, dataset.Options{Like: m.data})
		}
		if err != nil {
			return opt, err
		}
		if opt.Shape == nil && len(d.Layout().Shape) > 1 {
			opt.Shape = d.Layout().Shape
		}
		opt.Data, work = d, 2*d.size()*m.rowWork
	}
	opt.Backend, err = r.open(work)
	return opt, err
}

// picture returns the names of a picture's axes, if the command takes any.
func (r *run) picture() (p report.Picture) {
	p.Down, p.Across, _ = strings.Cut(r.String("shape-names"), ",")
	return p
}

// shapeOf returns what --shape says of rows of the given width, or nil.
func shapeOf(c *cli.Context, width int) (shape []int, err error) {
	if !c.IsSet("shape") {
		return nil, nil
	}
	size := 1.0
	for field := range strings.SplitSeq(strings.ToLower(c.String("shape")), "x") {
		extent, err := strconv.Atoi(field)
		if err != nil || extent < 1 {
			return nil, usagef("--shape takes sizes joined by x, such as 15x30, not %q", c.String("shape"))
		}
		shape, size = append(shape, extent), size*float64(extent)
	}
	if size != float64(width) {
		return nil, fmt.Errorf("--shape %s takes %.0f columns, but the model has %d", c.String("shape"), size, width)
	}
	return shape, nil
}

// someOf lists words, without the middle of a long list.
func someOf(words []string) string {
	const first, last = 24, 4
	if n := len(words); n > first+last+1 {
		words = slices.Concat(words[:first], []string{fmt.Sprintf("... (%d more)", n-first-last)}, words[n-last:])
	}
	return strings.Join(words, " ")
}
