package lento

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

	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
)

// PageFiles says where a page and its figures go. The zero value writes nothing.
type PageFiles struct {
	// Path gets the page, or one figure if it ends in .svg, .png or .pdf.
	Path string
	// Figures is a folder that gets each figure as a file of its own, in this Format. The default is SVG.
	Figures string
	Format  report.Format
	// Figure keeps only the figure of this name.
	Figure string
	// Inputs names the data, and the other files, that no file of the page may replace.
	Inputs []string
}

// Check finds out, before any long work, whether the files can be written and are none of the inputs.
func (p PageFiles) Check() error {
	ending := strings.ToLower(filepath.Ext(p.Path))
	switch {
	case p.Format != "" && p.Figures == "":
		return option.Invalidf("{format} is for {figures} DIR; the ending of a file's name gives its format")
	case slices.Contains([]string{".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".gif", ".npz", ".npy", ".csv"}, ending):
		return option.Invalidf("a report cannot be written as %s: end %s in .html, .svg, .png or .pdf", ending, p.Path)
	case p.Format != "" && !slices.Contains(report.Formats(), p.Format):
		return option.Invalidf("{format} takes svg or png or pdf, not %q", p.Format)
	}
	if err := p.checkDistinct(p.Path); err != nil {
		return err
	}
	inNewFolder := p.Figures != "" && filepath.Dir(p.Path) == filepath.Clean(p.Figures) && isAbsent(p.Figures)
	if p.Path != "" && !inNewFolder {
		if err := checkWritable(p.Path); err != nil {
			return err
		}
	}
	if p.Figures == "" {
		return nil
	}
	// In place of a folder that is still to be made, try a file of its name.
	probe := p.figurePath("figure")
	for probe != filepath.Dir(probe) && isAbsent(filepath.Dir(probe)) {
		probe = filepath.Dir(probe)
	}
	return checkWritable(probe)
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (p PageFiles) figurePath(name string) string {
	return filepath.Join(p.Figures, name+"."+string(cmp.Or(p.Format, report.SVG)))
}

// checkDistinct refuses a path that is the folder of the figures, or that one of the inputs can stand for: as a file, as an
// archive before a colon, as a design after an @, or as a folder of pictures.
func (p PageFiles) checkDistinct(path string) error {
	if path == "" {
		return nil
	}
	names := p.Inputs
	if filepath.Clean(p.Figures) == filepath.Clean(path) {
		names = append([]string{p.Figures}, names...)
	}
	target, _ := filepath.Abs(path) // without a working folder, only the comparison of files below remains
	for _, name := range names {
		archive, design := name[:max(0, strings.LastIndex(name, ":"))], name[strings.LastIndex(name, "@")+1:]
		files := append(picturesIn(name), archive, design)
		other, _ := filepath.Abs(name)
		if name != "" && (other == target || safefile.Distinct(path, files) != nil) {
			return option.Invalidf("the report %s is also an input or another output (%s); give it another name", path, name)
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

// pageFile is a file to write: a figure, or the whole page if that is nil.
type pageFile struct {
	path    string
	figure  *report.Figure
	content bytes.Buffer
}

// Write writes the page with the warnings of the outcome, adds its own notes and warnings to that, and returns the paths of
// the files. None appears until all are drawn.
func (p PageFiles) Write(whole *report.Page, o *Outcome) (paths []string, err error) {
	page := *whole
	page.Warn(o.Warnings...)
	if p.Figure != "" {
		only, err := page.Figure(p.Figure)
		if err != nil {
			return nil, option.Invalid(err)
		}
		page.Figures = []report.Figure{only}
	}
	files, err := p.list(&page, o)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		warning := ""
		if f.figure == nil {
			err = page.WriteHTML(&f.content)
		} else {
			warning, err = f.figure.Write(&f.content, formatOf(f.path))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
		if warning != "" {
			o.warn(warning)
		}
		paths = append(paths, f.path)
	}
	return paths, p.commit(files)
}

// list returns the files of a page, still without their content.
func (p PageFiles) list(page *report.Page, o *Outcome) (files []*pageFile, err error) {
	switch {
	case p.Path == "":
	case formatOf(p.Path) == "":
		files = append(files, &pageFile{path: p.Path})
	case len(page.Figures) == 0:
		return nil, fmt.Errorf("this result has no figure to write to %s", p.Path)
	default:
		files = append(files, &pageFile{path: p.Path, figure: &page.Figures[0]})
		if len(page.Figures) > 1 {
			o.note(fmt.Sprintf("%s holds the first of these figures, and --figure chooses another: %s",
				p.Path, strings.Join(figureNames(page), ", ")))
		}
	}
	if p.Figures == "" {
		return files, nil
	}
	for i, figure := range page.Figures {
		path := p.figurePath(figure.Name)
		if err := p.checkDistinct(path); err != nil {
			return nil, err
		}
		files = append(files, &pageFile{path: path, figure: &page.Figures[i]})
	}
	return files, nil
}

// formatOf returns the format of a figure that a path's ending names, if any.
func formatOf(path string) report.Format {
	format := report.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if slices.Contains(report.Formats(), format) {
		return format
	}
	return ""
}

func (p PageFiles) commit(files []*pageFile) error {
	if p.Figures != "" {
		if err := os.MkdirAll(p.Figures, 0o777); err != nil {
			return err
		}
	}
	var written []*safefile.File
	for _, f := range files {
		file, err := safefile.Create(f.path)
		if err != nil {
			return err
		}
		defer file.Abort()
		if _, err := f.content.WriteTo(file); err != nil {
			return err
		}
		written = append(written, file)
	}
	for _, file := range written {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	return nil
}
