//! Keeps the default origin's name from leading to this machine or a private network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

/// Filters the addresses of one name. Other names are proxies that the user chose.
pub struct PublicOnly {
    pub host: String,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{host} resolves to {address}, which is this machine or a private network")]
pub struct PrivateAddress {
    host: String,
    address: IpAddr,
}

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let (host, guarded) = (name.as_str().to_owned(), name.as_str().eq_ignore_ascii_case(&self.host));
        Box::pin(async move {
            let found: Vec<SocketAddr> = tokio::net::lookup_host((host.as_str(), 0)).await?.collect();
            let (allowed, refused): (Vec<_>, Vec<_>) =
                found.into_iter().partition(|peer| !guarded || is_public(peer.ip()));
            match refused.first() {
                Some(peer) if allowed.is_empty() => Err(PrivateAddress { host, address: peer.ip() }.into()),
                _ => Ok(Box::new(allowed.into_iter()) as Addrs),
            }
        })
    }
}

/// The benchmarking and documentation ranges pass: tunnels and sandboxes use them for public hosts.
fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => is_public_v4(v4),
        IpAddr::V6(v6) => is_public_v6(v6),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_local = matches!(address.octets(), [0, ..] | [100, 64..=127, ..]);
    !(is_local
        || address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_multicast()
        || address.is_broadcast())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let v4 = |high: u16, low: u16| is_public_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // Mapped, translated and compatible forms, the last of which covers `::` and `::1`; then NAT64.
        [0, 0, 0, 0, 0 | 0xffff, 0 | 0xffff, high, low] | [0x64, 0xff9b, .., high, low] => v4(high, low),
        // 6to4.
        [0x2002, high, low, ..] => v4(high, low),
        // Teredo holds its server, and its client inverted.
        [0x2001, 0, a, b, _, _, high, low] => v4(a, b) && v4(!high, !low),
        // Unique-local, link-local, site-local and multicast.
        [0xfc00..=0xfdff | 0xfe80..=0xffff, ..] => false,
        // ISATAP.
        [.., 0 | 0x200, 0x5efe, high, low] => v4(high, low),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_and_private_addresses_are_not_public() {
        let refused = "127.8.0.1 10.0.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 100.127.255.255 0.0.0.0 \
            224.0.0.1 255.255.255.255 :: ::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        let passed = "198.18.0.1 192.0.2.1 203.0.113.9 100.63.0.1 100.128.0.1 172.32.0.1 2001:db8::1";
        for (list, expected) in [(refused, false), (passed, true)] {
            for address in list.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn an_embedded_address_is_judged_as_itself() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..5000 {
            let first = random.choice([0, 10, 100, 127, 169, 172, 192, 198, 224]).unwrap();
            let v4 = Ipv4Addr::new(first, random.u8(..), random.u8(..), random.u8(..));
            let (high, low) = ((v4.to_bits() >> 16) as u16, v4.to_bits() as u16);
            for segments in [
                [0, 0, 0, 0, 0, 0xffff, high, low],
                [0, 0, 0, 0, 0, 0, high, low],
                [0x64, 0xff9b, 0, 0, 0, 0, high, low],
                [0x2002, high, low, 0, 0, 0, 0, 1],
                [0x2001, 0, 0xc000, 0x201, 0, 0, !high, !low],
            ] {
                assert_eq!(is_public_v6(segments.into()), is_public_v4(v4), "{segments:x?}");
            }
        }
    }
}
