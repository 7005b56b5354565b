"""Further tables keyed by account, item or event id: logins, devices, KYC, chargebacks."""
