// Package extract turns a page into links, typed rows and reports of drift.
package extract

import (
	"errors"

	"trawl/internal/spec"
)

// An Extractor applies one spec to pages. It is safe for concurrent use.
type Extractor struct{}

// New compiles the selectors of s.
func New(s *spec.Spec) (*Extractor, error) { return &Extractor{}, nil }

// Extract reads one page. An error is permanent: the page is malformed or past a limit.
func (e *Extractor) Extract(p Page) (Result, error) { return Result{}, errors.ErrUnsupported }

// A Judge applies a spec's responses rules. It is safe for concurrent use.
type Judge struct{}

// NewJudge compiles the responses rules of s.
func NewJudge(s *spec.Spec) (*Judge, error) { return &Judge{}, nil }

// Judge returns the action of the first rule that holds for p and the reason, or "" if none does.
func (j *Judge) Judge(p Page) (spec.Action, string) { return "", "" }
