package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// share returns what an agent may know of an instance.
func share(instance *plugins.Instance) *plugins.Instance {
	if instance == nil {
		return nil
	}
	shared := *instance
	shared.Private, shared.Properties = value.Map{}, model.ForAgent(instance.Properties)
	return &shared
}

func shareCall(call *plugins.Call) *plugins.Call {
	shared := *call
	shared.Self, shared.Source, shared.Target = share(call.Self), share(call.Source), share(call.Target)
	return &shared
}

// answer fails if the operation cannot go on in this process.
func (d *dispatch) answer(ctx context.Context, question *wire.Question) (*wire.Answer, error) {
	answer := &wire.Answer{Number: question.Number}
	var err error
	switch question.Topic {
	case wire.Checkpoint:
		refusal, err := d.checkpoint(ctx, question)
		answer.Failure = wire.FailureOf(refusal)
		return answer, err
	case wire.API:
		answer.Response, err = d.request(ctx, question.Request)
		if _, refused := errors.AsType[*plugins.FatalError](err); err != nil && !refused {
			return nil, err
		}
	case wire.Refresh:
		answer.Runtime, err = d.refresh(ctx, question.Instance)
	case wire.Relationships:
		answer.Relationships, err = d.relationships(ctx, question.Instance)
	case wire.Stat:
		if answer.Files, err = d.list(question.Path); err == nil && !answer.Files[0].Bits.IsDir() {
			answer.Data, err = d.read(question.Path, 0)
		}
	case wire.Read:
		answer.Data, err = d.read(question.Path, question.Offset)
	default:
		err = plugins.Fatalf("this manager does not know the question %q", question.Topic)
	}
	answer.Failure = wire.FailureOf(err)
	return answer, nil
}

func (d *dispatch) request(ctx context.Context, request *plugins.Request) (plugins.Response, error) {
	api, serves := d.call.Engine.(plugins.API)
	if !serves || request == nil {
		return plugins.Response{}, plugins.Fatalf("this manager has no API for %s", d.call.Function)
	}
	response, err := api.Request(ctx, *request)
	if len(response.Body) > wire.MaxBody {
		return wire.TooLarge(), err
	}
	return response, err
}

// relationships lets an operation see one step beyond its own host, no further.
func (d *dispatch) relationships(ctx context.Context, of plan.InstanceID) ([]plugins.Relationship, error) {
	reachable := wire.Instances(d.call)
	for i := 0; i < len(reachable); i++ {
		links, err := d.call.Engine.Relationships(ctx, reachable[i].ID)
		if err != nil {
			return nil, err
		}
		links = slices.Clone(links)
		for j, link := range links {
			links[j].Target = share(link.Target)
			if link.Target.Host == d.record.Instance &&
				!slices.ContainsFunc(reachable, func(seen *plugins.Instance) bool { return seen.ID == link.Target.ID }) {
				reachable = append(reachable, link.Target)
			}
		}
		if reachable[i].ID == of {
			return links, nil
		}
	}
	return nil, plugins.Fatalf("the agent of %s may not read the relationships of %s, which is not on its host",
		d.record.Instance, of)
}

func (d *dispatch) list(path string) ([]wire.File, error) {
	describe := func(info fs.FileInfo) wire.File {
		return wire.File{Base: info.Name(), Bytes: info.Size(), Bits: info.Mode()}
	}
	info, err := fs.Stat(d.call.Engine.Files(), path)
	if err != nil {
		return nil, err
	}
	files := []wire.File{describe(info)}
	if !info.IsDir() {
		return files, nil
	}
	entries, err := fs.ReadDir(d.call.Engine.Files(), path)
	for i := 0; i < len(entries) && err == nil; i++ {
		if info, err = entries[i].Info(); err == nil {
			files = append(files, describe(info))
		}
	}
	return files, err
}

// openFile stays open from page to page, as a file in an archive cannot seek.
type openFile struct {
	fs.File
	path   string
	offset int64
}

func (d *dispatch) closeFile() {
	if d.file.File != nil {
		d.file.Close()
	}
	d.file = openFile{}
}

func (d *dispatch) read(path string, offset int64) ([]byte, error) {
	if d.file.File == nil || d.file.path != path || d.file.offset > offset {
		d.closeFile()
		file, err := d.call.Engine.Files().Open(path)
		if err != nil {
			return nil, err
		}
		d.file = openFile{File: file, path: path}
	}
	_, skipErr := io.CopyN(io.Discard, d.file, offset-d.file.offset)
	page, err := io.ReadAll(io.LimitReader(d.file, wire.PageSize))
	if err := errors.Join(skipErr, err); err != nil {
		d.closeFile()
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	d.file.offset = offset + int64(len(page))
	return page, nil
}
