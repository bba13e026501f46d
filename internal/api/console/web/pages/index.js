// The console's sections. #/ID shows the first of a section's pages, and #/ID/NAME the second.

import { session } from '../lib/session.js';
import { account } from './account.js';
import { agents } from './agents.js';
import { audit } from './audit.js';
import { blueprint, blueprints } from './blueprints.js';
import { deployment } from './deployment.js';
import { deployments } from './deployments.js';
import { execution } from './execution.js';
import { executions } from './executions.js';
import { group, groups } from './groups.js';
import { overview } from './overview.js';
import { plugins } from './plugins.js';
import { rollout, rollouts } from './rollouts.js';
import { schedules } from './schedules.js';
import { secrets } from './secrets.js';
import { tenant, tenants } from './tenants.js';
import { userGroup, userGroups } from './usergroups.js';
import { user, users } from './users.js';

const section = (id, name, ...pages) => ({ id, name, pages });

const ofTenant = {
  '': [section('', 'Overview', overview)],
  Operate: [
    section('deployments', 'Deployments', deployments, deployment),
    section('executions', 'Executions', executions, execution),
    section('schedules', 'Schedules', schedules),
    section('agents', 'Agents', agents),
  ],
  Fleets: [
    section('groups', 'Groups', groups, group),
    section('rollouts', 'Rollouts', rollouts, rollout),
  ],
  Library: [
    section('blueprints', 'Blueprints', blueprints, blueprint),
    section('plugins', 'Plugins', plugins),
    section('secrets', 'Secrets', secrets),
  ],
};

const ofAdministrators = {
  Administer: [
    section('users', 'Users', users, user),
    section('user-groups', 'User groups', userGroups, userGroup),
    section('tenants', 'Tenants', tenants, tenant),
    section('audit', 'Audit log', audit),
  ],
};

// offered gives, by heading, the sections that the user may open here.
export const offered = () => ({ ...(session.within && ofTenant), ...(session.within && session.administers && ofAdministrators) });

export const sectionOf = (id) => [...Object.values(offered()).flat(), section('account', 'Your account', account)].find((s) => s.id === id);
