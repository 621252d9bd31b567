package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/report"
)

const picturesGroup = "Pictures"

var formats = []string{string(report.SVG), string(report.PNG), string(report.PDF)}

func figureFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: picturesGroup, Name: "figure", DefaultText: "all, or the first",
			Usage: "write only the figure `NAME`"},
		&cli.StringFlag{Category: picturesGroup, Name: "figures", Usage: "write each figure to a file of its own in `DIR`"},
		&cli.StringFlag{Category: picturesGroup, Name: "format", Value: formats[0], Usage: "write those files as `svg`, png or pdf"},
	}
}

// pictures writes a report where the flags say.
type pictures struct {
	r            *run
	flag         string // that names the path
	path, folder string // either may be empty
}

func (r *run) pictures(flag string) pictures {
	return pictures{r, flag, r.String(flag), r.String("figures")}
}

// check finds out, before any long work, whether the files can be written and are nothing else that the command names.
func (p pictures) check() error {
	r, ending := p.r, strings.ToLower(filepath.Ext(p.path))
	switch {
	case r.IsSet(p.flag) && p.path == "", r.IsSet("figures") && p.folder == "":
		return usagef("--%s and --figures need a name", p.flag)
	case r.IsSet("figure") && p.path == "" && p.folder == "":
		return usagef("--figure needs --%s FILE or --figures DIR", p.flag)
	case r.IsSet("format") && p.folder == "":
		return usagef("--format is for --figures DIR; the ending of a file's name gives its format")
	case slices.Contains([]string{".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".gif", ".npz", ".npy", ".csv"}, ending):
		return usagef("a report cannot be written as %s: end %s in .html, .svg, .png or .pdf", ending, p.path)
	}
	var probes []string
	if p.path != "" {
		probes = append(probes, p.path)
	}
	if p.folder != "" { // in place of a folder that is still to be made, try a file of its name
		probe := filepath.Join(p.folder, "figure."+r.String("format"))
		for probe != filepath.Dir(probe) && isAbsent(filepath.Dir(probe)) {
			probe = filepath.Dir(probe)
		}
		if probes = append(probes, probe); p.path != "" && filepath.Dir(p.path) == filepath.Clean(p.folder) && isAbsent(p.folder) {
			probes = probes[1:]
		}
	}
	if err := cmp.Or(oneOf(r.Context, "format", formats...), p.distinct(p.path)); err != nil {
		return err
	}
	for _, path := range probes {
		file, err := safefile.Create(path)
		if err != nil {
			return err
		}
		file.Abort()
	}
	return nil
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// distinct refuses a path that any other word of the command line can stand for, as an input or as an output.
func (p pictures) distinct(path string) error {
	words := slices.Clone(p.r.Args().Slice())
	for _, flag := range p.r.Command.Flags {
		if name := flag.Names()[0]; p.r.IsSet(name) && !slices.Contains([]string{p.flag, "figure", "format"}, name) {
			if values := p.r.valuesOf(flag); name != "figures" || filepath.Clean(values[0]) == filepath.Clean(path) {
				words = append(words, values...)
			}
		}
	}
	target, _ := filepath.Abs(path)
	for _, word := range words {
		archive, design := word[:max(0, strings.LastIndex(word, ":"))], word[strings.LastIndex(word, "@")+1:]
		files := append(picturesIn(word), archive, design)
		if other, _ := filepath.Abs(word); path != "" && word != "" && (other == target || safefile.Distinct(path, files) != nil) {
			return usagef("the report %s is also an input or another output (%s); give it another name", path, word)
		}
	}
	return nil
}

func figureNames(page *report.Page) []string {
	names := []string{}
	for _, f := range page.Figures {
		names = append(names, f.Name)
	}
	return names
}

// write gives the page the run's warnings, and returns the paths of its files. None appears until all are drawn.
func (p pictures) write(whole *report.Page) (paths []string, err error) {
	page := *whole
	if page.Warn(p.r.warnings...); p.r.IsSet("figure") {
		only, err := page.Figure(p.r.String("figure"))
		if err != nil {
			return nil, asUsage(err)
		}
		page.Figures = []report.Figure{only}
	}
	var figures []*report.Figure // of each path; nil for the page
	if p.path != "" {
		if paths, figures = append(paths, p.path), append(figures, nil); formatOf(p.path) != "" {
			if len(page.Figures) == 0 {
				return nil, fmt.Errorf("this result has no figure to write to %s", p.path)
			} else if figures[0] = &page.Figures[0]; len(page.Figures) > 1 {
				p.r.notes = append(p.r.notes, fmt.Sprintf("%s holds the first of these figures, and --figure chooses another: %s",
					p.path, strings.Join(figureNames(&page), ", ")))
			}
		}
	}
	for i := 0; p.folder != "" && i < len(page.Figures); i++ {
		path := filepath.Join(p.folder, page.Figures[i].Name+"."+p.r.String("format"))
		if err := p.distinct(path); err != nil {
			return nil, err
		}
		paths, figures = append(paths, path), append(figures, &page.Figures[i])
	}
	contents := make([]bytes.Buffer, len(paths))
	for i, path := range paths {
		warning := ""
		if figures[i] == nil {
			err = page.WriteHTML(&contents[i])
		} else if warning, err = figures[i].Write(&contents[i], formatOf(path)); warning != "" {
			p.r.warn(warning)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return paths, p.commit(paths, contents)
}

// formatOf returns the format of a figure that a path's ending names, if any.
func formatOf(path string) report.Format {
	if ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); slices.Contains(formats, ending) {
		return report.Format(ending)
	}
	return ""
}

func (p pictures) commit(paths []string, contents []bytes.Buffer) error {
	if p.folder != "" {
		if err := os.MkdirAll(p.folder, 0o777); err != nil {
			return err
		}
	}
	var files []*safefile.File
	for i, path := range paths {
		file, err := safefile.Create(path)
		if err != nil {
			return err
		}
		defer file.Abort()
		if _, err := contents[i].WriteTo(file); err != nil {
			return err
		}
		files = append(files, file)
	}
	for _, file := range files {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	return nil
}
