package dataset

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/lento/lento/dataset/internal/frames"
)

// Picture is a PNG or JPEG file that has not been read yet.
type Picture struct{ frame frames.Frame }

// Pictures lists those of a folder, in the order of [Open]. Unlike the rows of a set, they may differ in size.
func Pictures(ctx context.Context, folder string) (pictures []Picture, err error) {
	found, err := frames.List(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	for _, frame := range found.Frames {
		pictures = append(pictures, Picture{frame})
	}
	return pictures, nil
}

// Read returns the picture's grey values.
func (p Picture) Read(ctx context.Context) (*image.Gray, error) { return p.frame.Grey(ctx) }

// pictures returns p's table if it is one of pictures, and otherwise nil.
func (p *part) pictures() *frames.Table {
	t, _ := p.file.table.(*frames.Table)
	return t
}

// colourNotes tells the summary if a scan has made grey of colour.
func (s *Set) colourNotes() []string {
	switch {
	case !slices.ContainsFunc(s.parts, func(p *part) bool { return p.pictures() != nil && p.pictures().DroppedColour() }):
		return nil
	case s.opt.Like != nil:
		return []string{"colour left out, as for the model"}
	}
	return []string{"colour left out, which --colour keeps"}
}
