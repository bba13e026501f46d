// The session itself is a cookie that scripts cannot read. This is who it stands for, and where.

export const roles = ['viewer', 'operations', 'user', 'manager'];

// The tenant is in the address before the #, as in /?tenant=acme#/deployments/web. So each link that
// begins with # carries it, and only loading another document changes it, which ends all pages and dialogs.
const tenant = new URLSearchParams(location.search).get('tenant') ?? '';

export const addressIn = (other, fragment = '') => `/?${new URLSearchParams({ tenant: other })}${fragment}`;

export const session = {
  user: null,
  tenants: [],

  get tenant() {
    return tenant;
  },

  // expected spares a signed-out visitor a request that is sure to be refused.
  get expected() {
    return localStorage.getItem('signed-in') !== null;
  },

  expect() {
    localStorage.setItem('signed-in', '');
  },

  // An identity provider sends the browser back to /, so the tab remembers where it was.
  leaveForProvider() {
    this.expect();
    sessionStorage.setItem('destination', addressIn(tenant, location.hash));
  },

  takeDestination() {
    const destination = sessionStorage.getItem('destination');
    sessionStorage.removeItem('destination');
    return destination;
  },

  begin(user, tenants) {
    Object.assign(this, { user, tenants });
    this.expect();
    if (tenants.includes(tenant)) localStorage.setItem('tenant', tenant);
  },

  // implied is the tenant for an address that names none, unless a link to a page could mean several.
  get implied() {
    if (this.tenants.length > 1 && location.hash.length > '#/'.length) return undefined;
    return [localStorage.getItem('tenant'), 'default_tenant'].find((name) => this.tenants.includes(name)) ?? this.tenants[0];
  },

  isStill(user) {
    const standing = (u) => JSON.stringify([u.username, u.role, u.group_system_roles, u.tenants]);
    return standing(user) === standing(this.user);
  },

  end(notice) {
    this.user = null;
    localStorage.removeItem('signed-in');
    dispatchEvent(new CustomEvent('signedout', { detail: notice }));
  },

  // within tells that the address names one of the user's tenants.
  get within() {
    return this.tenants.includes(tenant);
  },

  get administers() {
    return this.user.role === 'sys_admin' || Boolean(this.user.group_system_roles?.sys_admin?.length);
  },

  // has only decides what is offered. The daemon decides what is allowed.
  has(role) {
    return this.administers || Boolean(this.user.tenants[tenant]?.roles.some((held) => roles.indexOf(held) >= roles.indexOf(role)));
  },

  // mayChange tells whether a role reaches a record. What is global is for administrators, in its own tenant.
  mayChange(record, role) {
    return this.has(role) && record.tenant_name === tenant && (record.visibility !== 'global' || this.administers);
  },
};
