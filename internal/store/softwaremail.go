package store

import (
	"cmp"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

// softwareMail is the part of a Mail that implements plugins.Software.
type softwareMail struct {
	mail *Mail
	seen SoftwareView
	// stack is nil for a deployment that is none.
	stack       *Stack
	configs     map[string]*plugins.SoftwareConfig
	deployments map[string]*plugins.SoftwareDeployment
}

// Software implements plugins.Mailboxes.
func (m *Mail) Software() plugins.Software {
	if m.software != nil {
		return m.software
	}
	stack, err := m.view.Stacks().Get(m.deployment)
	if !errors.Is(err, ErrNotFound) {
		m.err = cmp.Or(m.err, err)
	}
	m.software = &softwareMail{
		mail: m, seen: m.view.Software(m.deployment.Tenant), stack: stack,
		configs: map[string]*plugins.SoftwareConfig{}, deployments: map[string]*plugins.SoftwareDeployment{},
	}
	if stack == nil {
		m.software.seen.only = m.deployment.ID
	}
	return m.software
}

func (s *softwareMail) Stack() (timeout time.Duration, is bool) {
	if s.stack != nil && s.stack.Timeout != nil {
		timeout = time.Duration(*s.stack.Timeout) * time.Minute
	}
	return timeout, s.stack != nil
}

func (s *softwareMail) Config(id string) *plugins.SoftwareConfig {
	if config, changed := s.configs[id]; changed {
		return config
	}
	config, err := s.seen.Config(id)
	s.mail.err = cmp.Or(s.mail.err, err)
	if config == nil {
		return nil
	}
	return &config.SoftwareConfig
}

func (s *softwareMail) Deployment(id string) *plugins.SoftwareDeployment {
	if deployment, changed := s.deployments[id]; changed {
		return deployment
	}
	deployment, err := s.seen.Deployment(id)
	s.mail.err = cmp.Or(s.mail.err, err)
	if deployment == nil {
		return nil
	}
	return &deployment.SoftwareDeployment
}

func (s *softwareMail) ConfigsFor(server string) []*plugins.SoftwareConfig {
	configs, err := s.seen.ConfigsFor(server)
	s.mail.err = cmp.Or(s.mail.err, err)
	return configs
}

func (s *softwareMail) PutConfig(id string, config *plugins.SoftwareConfig) { s.configs[id] = config }

func (s *softwareMail) PutDeployment(id string, deployment *plugins.SoftwareDeployment) {
	s.deployments[id] = deployment
}

func (s *softwareMail) save(tx *Tx) {
	software := tx.Software(s.mail.deployment.Tenant)
	origin := SoftwareOrigin{Owner: s.mail.deployment.ID, Private: s.stack == nil}
	for id, config := range s.configs {
		if config == nil {
			software.DeleteConfig(origin.Owner, id)
		} else {
			software.PutConfig(&SoftwareConfig{*config, origin})
		}
	}
	for id, deployment := range s.deployments {
		if deployment == nil {
			software.DeleteDeployment(id)
		} else {
			software.PutDeployment(&SoftwareDeployment{*deployment, origin})
		}
	}
}
