// The session itself is a cookie that scripts cannot read. This is who it stands for, and where.

const ranks = ['viewer', 'operations', 'user', 'manager'];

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

  end() {
    this.user = null;
    localStorage.removeItem('signed-in');
    dispatchEvent(new Event('signedout'));
  },

  // has only decides what is offered. The daemon decides what is allowed.
  has(role) {
    return this.user.role === 'sys_admin' || ranks.indexOf(this.user.tenant_roles.direct[tenant]) >= ranks.indexOf(role);
  },
};
