//! The ways in which an export is called.

use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

use crate::runtime::bindings::types;
use crate::runtime::{Export, Usage};
use crate::{Document, Memwit, Report, Result};

impl Memwit {
    pub(crate) fn caller(&self) -> String {
        self.options.to_json()
    }

    pub(crate) fn step<R>(
        &self,
        usage: &mut Usage,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<R>
    where
        R: ComponentType + Lift + 'static,
    {
        self.runtime.call(&self.grants, usage, export, params)
    }

    pub(crate) fn once<R>(
        &self,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<R>
    where
        R: ComponentType + Lift + 'static,
    {
        self.step(&mut Usage::default(), export, params)
    }

    pub(crate) fn report(
        &self,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<Report> {
        Report::parse(&self.once::<String>(export, params)?)
    }

    pub(crate) fn document(
        &self,
        export: Export,
        params: impl ComponentNamedList + Lower,
    ) -> Result<Document> {
        let types::Document {
            path,
            content,
            report,
        } = self.once(export, params)?;
        Ok(Document {
            path,
            content,
            report: Report::parse(&report)?,
        })
    }
}
